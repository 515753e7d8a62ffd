//! Repairs of schema and domain defects.

use super::*;

#[test]
fn a_violation_is_repaired_by_our_own_diff() {
    let bad = || call(r#"{"to":"acct_7","cents":-1250}"#);
    let good = repaired(r#"{"cents":1250,"to":"acct_7"}"#);
    let (outcome, prompts) = script(&send(), bad().context("earlier turn"), &[&good]);
    assert_eq!(
        (outcome.decision(), outcome.arguments()),
        (Execute, r#"{"to":"acct_7","cents":1250}"#)
    );
    let [change] = outcome.changes() else { panic!() };
    assert_eq!((change.from.as_deref(), change.to.as_deref()), (Some("-1250"), Some("1250")));
    for part in ["args.cents > 0", r#""cents":-1250"#, "earlier turn", QUERY, "confidence"] {
        assert!(prompts[0].text.contains(part), "{part}");
    }
    assert!(!prompts[0].text.contains("facts.limit"));

    expect(
        &send(),
        bad(),
        &[&repaired(r#"{"to":"cents","cents":1250}"#)],
        Review,
        &[SeveralChanges],
    );
    let invented = repaired(r#"{"to":"acct_7","cents":1}"#);
    assert_eq!(kinds(&script_with(&send(), bad(), &[&invented], Some(&good)).0), [NotFound]);
    expect(&send(), bad(), &[&good.replace("0.95", "0.89")], Review, &[LowConfidence]);
    expect(&send(), bad(), &[&good.replace("0.95", "95")], Review, &[LowConfidence]);
    expect(&send(), bad(), &[r#"{"to":"acct_7","cents":1250}"#], Review, &[LowConfidence]);
    expect(
        &send(),
        bad().query("Send -1250 to acct_7 at 9"),
        &[&repaired(r#"{"to":"acct_7","cents":9}"#)],
        Review,
        &[ExplicitValue],
    );
    expect(&send(), bad(), &[r#"{"status":"unrepairable"}"#], Reject, &[Unrepairable]);
    let asked = r#"{"status":"needs_clarification","corrected_arguments":null,"clarification_question":"How much?"}"#;
    assert_eq!(
        expect(&send(), bad(), &[asked], Clarify, &[Unanswered]).question(),
        Some("How much?")
    );
    let refused = [
        r#"{"cents":1250}"#,
        r#"{"to":"acct_7","cents":1250,"force":true}"#,
        r#"{"to":"acct_7","cents":0}"#,
    ]
    .map(repaired);
    let outcome = expect(
        &send(),
        bad(),
        &refused.each_ref().map(|reply| &**reply),
        Escalate,
        &[AttemptsUsed],
    );
    assert_eq!(outcome.arguments(), r#"{"to":"acct_7","cents":-1250}"#);
}

#[test]
fn arguments_of_the_wrong_shape_can_be_replaced_whole() {
    let good = r#"{"to":"acct_7","cents":1250}"#;
    let outcome = expect(&send(), call(&format!("[{good}]")), &[&repaired(good)], Execute, &[]);
    assert_eq!(outcome.arguments(), good);
}

#[test]
fn only_a_rule_allows_a_removal() {
    let pay = |significant: &[&str]| {
        let rules =
            json!({"significant": significant, "rules": [{"exclusive": ["/iban", "/card"]}]});
        Recoverer::new(checker(&[], json!({"iban": {}, "card": {}, "memo": {}}), rules))
    };
    let both =
        |query: &str| Request::new(r#"{"iban":"NO93","card":"4111","memo":"rent"}"#).query(query);
    let (wire, bare) =
        (repaired(r#"{"iban":"NO93","card":null,"memo":"rent"}"#), repaired(r#"{"iban":"NO93"}"#));
    let outcome = expect(&pay(&[]), both("Pay NO93"), &[&bare, &wire], Execute, &[]);
    assert_eq!(outcome.arguments(), r#"{"iban":"NO93","memo":"rent"}"#);
    expect(&pay(&[]), both("Pay with 4111"), &[&wire], Review, &[ExplicitValue]);
    expect(&pay(&["/card"]), both("Pay NO93"), &[&wire], Review, &[SignificantChange]);
}

#[test]
fn a_cut_call_that_also_breaks_a_rule_is_filled_and_then_repaired() {
    let replies = [r#"{"to":"acct_7"}"#, &repaired(r#"{"to":"acct_7","cents":1250}"#)];
    let (outcome, prompts) = script(&send(), call(r#"{"cents":-1250,"to":"ac"#), &replies);
    assert_eq!([prompts[0].kind, prompts[1].kind], [PromptKind::Fill, PromptKind::Repair]);
    assert_eq!((outcome.decision(), outcome.filled().len()), (Execute, 2));
    let outcome = expect(
        &send().attempts(2),
        call(r#"{"cents":-1250,"to":"ac"#),
        &[replies[0], "no"],
        Escalate,
        &[AttemptsUsed],
    );
    assert_eq!(outcome.arguments(), r#"{"cents":-1250,"to":null}"#);
}

#[test]
fn a_switch_that_the_user_named_is_not_dropped_unseen() {
    let rules = json!({"rules": [{"exclusive": ["/dry_run", "/force"]}]});
    let remove = Recoverer::new(checker(&[], json!({"dry_run": {}, "force": {}}), rules));
    let both = || Request::new(r#"{"dry_run":true,"force":true}"#).query("Delete, as a dry run");
    expect(&remove, both(), &[&repaired(r#"{"dry_run":true}"#)], Execute, &[]);
    expect(&remove, both(), &[&repaired(r#"{"force":true}"#)], Review, &[ExplicitValue]);
}
