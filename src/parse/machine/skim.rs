//! Lets the bitmask pass take the machine through the middle of a long text.

use super::run::{Container, Frame, Halt, Machine, Sink, State};
use crate::json::floor_boundary;
use crate::scan::FAST_PATHS;
use crate::scan::mask::{Level, Skim};

/// How far the machine goes by itself first, so that text that keeps needing repairs is not skimmed.
const LEAD: usize = 384;
/// The shortest text that repays setting up a skim.
const WORTH_SKIMMING: usize = 2048;

impl Machine {
    /// Accepts as much of `input` as it can, and says how much that was.
    #[inline]
    pub(crate) fn feed<S: Sink + ?Sized>(&mut self, input: &str, sink: &mut S) -> (usize, Halt) {
        if FAST_PATHS && !sink.listens() && input.len() >= WORTH_SKIMMING && Skim::pays() {
            return self.accept_skimming(input, Skim::run);
        }
        self.accept(input, sink)
    }

    #[inline(never)]
    fn accept_skimming(&mut self, input: &str, run: fn(&mut Skim, &[u8])) -> (usize, Halt) {
        let (mut used, mut lead, mut to_comma) = (0, LEAD, None);
        loop {
            let rest = &input[used..];
            let is_last = rest.len() < lead + WORTH_SKIMMING / 2;
            let end = match to_comma {
                _ if is_last => rest.len(),
                Some(at) => at + 1,
                None => floor_boundary(rest, lead),
            };
            let (taken, halt) = self.accept(&rest[..end], &mut ());
            used += taken;
            if is_last || halt != Halt::Hungry {
                return (used, halt);
            }
            let skimmed = to_comma.map(|_| self.skim(&input[used..], run));
            used += skimmed.unwrap_or(0);
            to_comma = match skimmed {
                Some(_) => None,
                None => {
                    input.as_bytes().get(used..used + LEAD).and_then(|b| memchr::memchr(b',', b))
                }
            };
            // The machine is the quicker on long plain strings, which have few commas.
            if to_comma.is_none() {
                lead = if skimmed > Some(lead) { LEAD } else { lead * 2 };
            }
        }
    }

    /// Takes some of `input`, which follows a comma, and says how much. The machine must run next:
    /// a key or value that starts there settles what is left rough, such as `Key` for `FirstKey`.
    #[inline(never)]
    fn skim(&mut self, input: &str, run: fn(&mut Skim, &[u8])) -> usize {
        let deeper = self.max_depth.saturating_sub(self.stack.len());
        if self.state == State::InKey || self.stack.is_empty() || deeper == 0 {
            return 0;
        }
        let outer = self.stack.len().saturating_sub(Skim::LEVELS);
        let levels = self.stack[outer..].iter().map(|frame| Level {
            is_object: frame.container == Container::Object,
            index: frame.index,
            child: None,
        });
        let mut skim = Skim::new(levels, deeper, self.state == State::InString);
        run(&mut skim, input.as_bytes());
        let base = self.text.len();
        self.text.push_str(&input[..skim.end]);

        let mut opener = None;
        for (depth, level) in (outer..).zip(skim.levels()) {
            if let Some(key) = opener {
                let container = if level.is_object { Container::Object } else { Container::Array };
                self.stack.truncate(depth);
                self.stack.push(Frame { container, index: 0, key });
            }
            opener = level.child.map(|child| base + child);
            self.stack[depth].index = level.index;
            let Some(child) = opener else { continue };
            let key = level.is_object.then(|| key_before(&self.text[..child]).unwrap_or(child));
            self.stack[depth].key = key.unwrap_or(self.stack[depth].key);
            self.token = child;
            self.state = match (key == Some(child), skim.in_string) {
                (true, true) => State::InKey,
                (true, false) => State::Key,
                (false, true) => State::InString,
                (false, false) => State::Value,
            };
        }
        self.stack.truncate(outer + skim.levels().len());
        skim.end
    }
}

/// Where the key starts, if `text` ends with one and its colon.
fn key_before(text: &str) -> Option<usize> {
    let body = text.trim_ascii_end().strip_suffix(':')?.trim_ascii_end().strip_suffix('"')?;
    // Inside a string a quote follows a backslash, and the opening one never does.
    memchr::memrchr_iter(b'"', body.as_bytes()).find(|at| !body[..*at].ends_with('\\'))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SEED: &str = r#"{"a,":1,"b\\":[true,false,null,-0.5e+10,0,1E3,{"c\"":{}},[]],"d":"x,\n\\\"\u00e9\/",
      "e" : [ 10.25 , "\ud83d\ude00" , { "é€😀" : null } ] , "" : -12 }"#;

    /// Every way of skimming must leave the machine as parsing does.
    #[track_caller]
    fn check(text: &str, max_depth: usize) {
        let mut plain = Machine::new(max_depth);
        let wanted = plain.accept(text, &mut ());
        for run in Skim::each_run() {
            let mut machine = Machine::new(max_depth);
            assert_eq!(machine.accept_skimming(text, run), wanted, "{text}");
            let Machine { text: kept, stack, state, token, phase, .. } = &plain;
            assert_eq!((&machine.stack, machine.state), (stack, *state), "{text}");
            assert_eq!((&machine.text, machine.token), (kept, *token), "{text}");
            assert!(*state != State::InNumber || machine.phase == *phase, "{text}");
        }
    }

    /// `middle` as an element of a long array, at a place that `shift` moves across the tiles.
    fn around(middle: &str, shift: usize) -> String {
        let (before, after) = ("1,".repeat(LEAD / 2), "2,".repeat(WORTH_SKIMMING / 3));
        format!(r#"{{"rows":[{before}"{}",{middle},{after}"#, "x".repeat(shift % 600))
    }

    #[test]
    fn valid_text_is_skimmed_almost_to_its_end() {
        let rare = r#"[ ],{ },1e-05,0E007,-0.00,100,{"k" : [0]}"#;
        for (middle, in_string) in [(SEED, false), (rare, false), (r"a,\né\u00e9\\", true)] {
            let text = [middle, ","].concat().repeat(2000);
            for run in Skim::each_run() {
                let mut machine = Machine::new(9);
                machine.feed(if in_string { "[\"," } else { "[0," }, &mut ());
                let skimmed = machine.skim(&text, run);
                assert!(text.len() - skimmed < 600, "{skimmed} bytes of {middle}");
            }
        }
    }

    #[test]
    fn agrees_with_the_parser_on_every_change_of_one_byte() {
        let mut shifts = (0..).step_by(37);
        for (at, _) in SEED.char_indices() {
            let (before, after) = SEED.split_at(at);
            let rest = after.char_indices().nth(1).map_or("", |(at, _)| &after[at..]);
            for byte in "{}[]:,\"\\ \n\0+0-.eulé".chars().map(String::from).chain([String::new()])
            {
                for tail in [rest, after] {
                    check(&around(&[before, &byte, tail].concat(), shifts.next().unwrap()), 9);
                }
            }
        }
    }

    #[test]
    fn agrees_with_the_parser_on_every_short_sequence_of_tokens() {
        let tokens = ["{", "}", "[", "]", ",", ":", "\"k\"", "1"];
        for number in 0..tokens.len().pow(4) {
            let middle: String = (0..4).map(|at| tokens[(number >> (3 * at)) & 7]).collect();
            check(&around(&middle, number), 9);
            check(&around(&format!("{{\"a\":{middle}}}"), number), 9);
        }
    }

    #[test]
    fn agrees_with_the_parser_on_every_short_scalar() {
        let parts = ["0", "1", "-", "+", ".", "e", "null", "x"];
        for number in 0..parts.len().pow(4) {
            let middle: String = (0..4).map(|at| parts[(number >> (3 * at)) & 7]).collect();
            check(&around(&middle, number), 9);
            check(&around(&format!("1{middle}"), number), 9);
        }
    }

    #[test]
    fn words_full_of_brackets_are_followed() {
        for (shift, element) in (0..128).flat_map(|at| ["[[1]]", "[[],{}]"].map(|one| (at, one))) {
            check(&around(&[element; 1500].join(","), shift), 9);
        }
    }

    #[test]
    fn stops_anywhere() {
        let long = format!(r#"{{"{0}":"{0}"}}"#, r#"é,\"\ud83d\ude00\\\\😀"#.repeat(60));
        for middle in [SEED, &long] {
            for shift in 0..256 {
                let text = format!("[{}", [&" ".repeat(shift), middle, ","].concat().repeat(20));
                let ends = (2000 + shift * 3..text.len().min(5000)).step_by(251);
                ends.filter_map(|end| text.get(..end)).for_each(|cut| check(cut, 9));
            }
        }
    }

    #[test]
    fn runs_longer_than_a_word_carry_over() {
        for len in (60..700).step_by(9) {
            let [space, digits, slashes] = [" ", "7", "\\"].map(|text| text.repeat(len));
            for middle in [
                format!("{{{space}\"{digits}\"{space}:{space}{digits}.{digits}{space}}}{space}"),
                format!("1.{digits}.1"),
                format!("1e{digits}e1"),
                format!("[1,{space}]"),
                format!("{{{space}1}}"),
                format!("1{space}2"),
                format!("{{\"{digits}{digits}\"}}"),
                format!("\"{digits}{digits}\t{digits}{digits}\""),
                format!("\"{slashes}\""),
            ] {
                (0..4).for_each(|shift| check(&around(&middle, len + shift * 65), 9));
            }
        }
    }

    #[test]
    fn nesting_may_leave_the_window_or_pass_the_limit() {
        for depth in 1..80 {
            let wide = "3,".repeat(depth);
            let (open, close) = (format!("[{wide}{{\"k\":"), format!("}},{wide}4]"));
            let middle = format!("{}0{}", open.repeat(depth), close.repeat(depth));
            for max_depth in [2, 3, 31, 32, 33, 2 * depth + 1, 2 * depth + 2, usize::MAX] {
                check(&around(&middle, depth), max_depth);
            }
            check(&around("0]}", depth * 7), 9);
        }
    }
}
