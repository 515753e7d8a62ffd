//! `suture proxy` as a process, between a client and a scripted server on loopback.

use crate::common::command::Sandbox;
use crate::common::server;
use crate::model::Model;
use crate::wire::{Api, forms};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Command};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

const KEY: &str = "Bearer sk-secret";

struct Proxy {
    child: Child,
    log: BufReader<ChildStderr>,
    address: String,
    /// The head of each request that reached the server, in lower case, and its body.
    requests: Receiver<(String, Vec<u8>)>,
    sandbox: Sandbox,
}

impl Proxy {
    fn start(flags: &[&str], answer: impl Fn(&[u8], &mut TcpStream) + Send + 'static) -> Self {
        let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let upstream = format!("http://{}/api/v1", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (head, body) = server::request(&stream);
                let _ = sender.send((head.to_lowercase(), body.clone()));
                answer(&body, &mut stream);
            }
        });
        let sandbox = Sandbox::new().with("rules.json", r#"{"tools": {"f": {"risk": "high"}}}"#);
        let mut child = sandbox.spawn(
            &[&["proxy", "--upstream", &upstream, "--listen", "127.0.0.1:0"], flags].concat(),
        );
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let line =
            (&mut log).lines().map(Result::unwrap).find(|line| line.contains("listening")).unwrap();
        let address = line.split('/').nth(2).unwrap().into();
        Self { child, log, address, requests, sandbox }
    }

    fn of(model: &Model, api: Api, flags: &[&str]) -> Self {
        let model = model.clone();
        Self::start(flags, move |body, stream| {
            let (status, body) = model.respond(api, &serde_json::from_slice(body).unwrap());
            let _ =
                stream.write_all(server::response(status, "x-request-id: r1\r\n", body).as_bytes());
        })
    }

    /// HTTP/1.0 gets a body that is not in chunks.
    fn send(&self, target: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let headers = format!(
            "host: proxy\r\nauthorization: {KEY}\r\nidempotency-key: once\r\ncontent-length: {}",
            body.len()
        );
        write!(stream, "POST {target} HTTP/1.0\r\n{headers}\r\n\r\n{body}").unwrap();
        stream
    }

    fn post(&self, target: &str, body: impl ToString) -> (String, String) {
        let response = std::io::read_to_string(self.send(target, &body.to_string())).unwrap();
        response.split_once("\r\n\r\n").map(|(head, body)| (head.into(), body.into())).unwrap()
    }

    fn terminate(&self) {
        assert!(Command::new("kill").arg(self.child.id().to_string()).status().unwrap().success());
    }

    /// Stops it, and gives the rest of its log.
    fn stop(&mut self) -> String {
        self.terminate();
        assert!(self.child.wait().unwrap().success());
        std::io::read_to_string(&mut self.log).unwrap()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read_until(stream: &mut TcpStream, wanted: &str) {
    let mut got = Vec::new();
    while !got.ends_with(wanted.as_bytes()) {
        got.push(0);
        stream.read_exact(got.last_chunk_mut::<1>().unwrap()).unwrap();
    }
}

#[test]
fn a_cut_reply_arrives_whole_with_one_log_line_and_one_record() {
    let model = Model::writing();
    for (api, stream) in forms() {
        let mut proxy = Proxy::of(&model, api, &["--audit", "audit.jsonl"]);
        let (head, body) = proxy.post(api.path(), model.request(api, stream));
        assert!(head.contains(" 200 ") && head.contains("x-request-id: r1"), "{head}");
        assert!(crate::values(&api.read(&body).turn) == crate::values(&model.meant));
        let follow_up = proxy.requests.iter().nth(1).unwrap().0;
        assert!(follow_up.contains(&KEY.to_lowercase()) && !follow_up.contains("idempotency-key"));
        let (log, audit) = (
            proxy.stop(),
            std::fs::read_to_string(proxy.sandbox.path().join("audit.jsonl")).unwrap(),
        );
        assert!(log.starts_with("suture: finished a reply") && log.lines().count() == 1, "{log}");
        assert_eq!(serde_json::from_str::<Value>(&audit).unwrap()["action"], "finished");
        assert!(!(log + &audit).contains("sk-secret"));
    }
}

#[test]
fn everything_else_passes_as_it_is() {
    let model = Model::calling(json!({"cents": 1250}), 50);
    let (request, reply) = (
        format!(" {:#} ", model.request(Api::Chat, false)),
        Api::Chat.reply(&model.meant, false, 3, false) + "\n",
    );
    for (target, status) in [
        ("/v1/chat/completions", 200),
        ("/v1/chat/completions", 429),
        ("/v1/files?a=%20b", 201),
        ("http://example.test/v1/files", 200),
    ] {
        let response = server::response(
            status,
            "retry-after: 7\r\nset-cookie: a\r\nset-cookie: b\r\n",
            &reply,
        );
        let mut proxy =
            Proxy::start(&[], move |_, stream| stream.write_all(response.as_bytes()).unwrap());
        let (head, body) = proxy.post(target, &request);
        let expected = format!(
            "HTTP/1.0 {status} X\r\ncontent-length: {}\r\nretry-after: 7\r\nset-cookie: a\r\nset-cookie: b",
            reply.len()
        );
        let sorted =
            |head: &str| std::collections::BTreeSet::from_iter(head.lines().map(String::from));
        assert_eq!((sorted(&head), &body), (sorted(&expected), &reply));
        let (head, body) = proxy.requests.recv().unwrap();
        assert!(
            head.starts_with(&format!(
                "post /api{} ",
                target.trim_start_matches("http://example.test")
            )),
            "{head}"
        );
        assert_eq!((head.trim_end().lines().count(), &body[..]), (5, request.as_bytes()));
        assert_eq!(proxy.stop(), "");
    }
}

#[test]
fn a_compressed_reply_is_finished_too() {
    let model = Model::writing();
    let server = model.clone();
    let proxy = Proxy::start(&[], move |body, stream| {
        stream
            .write_all(b"HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\nconnection: close\r\n\r\n")
            .unwrap();
        let reply = server.respond(Api::Chat, &serde_json::from_slice(body).unwrap()).1;
        flate2::write::GzEncoder::new(stream, flate2::Compression::fast())
            .write_all(reply.as_bytes())
            .unwrap();
    });
    let (head, body) = proxy.post(Api::Chat.path(), model.request(Api::Chat, true));
    assert!(
        !head.contains("gzip")
            && crate::values(&Api::Chat.read(&body).turn) == crate::values(&model.meant)
    );
}

#[test]
fn a_high_risk_tool_is_vetoed_only_when_it_was_cut() {
    for (limit, status) in [(2, " 422 "), (50, " 200 ")] {
        let model = Model::calling(json!({"cents": 1250}), limit);
        let (head, body) = Proxy::of(&model, Api::Chat, &["--rules", "rules.json"])
            .post(Api::Chat.path(), model.request(Api::Chat, false));
        assert!(head.contains(status), "{head}");
        assert_eq!((body.contains("high risk"), body.contains("1250")), (limit == 2, limit != 2));
    }
}

#[test]
fn a_reply_that_cannot_be_audited_is_withheld() {
    let model = Model::calling(json!({"cents": 1250}), 2);
    let (_, body) = Proxy::of(&model, Api::Chat, &["--audit", "/dev/full"])
        .post(Api::Chat.path(), model.request(Api::Chat, false));
    assert!(Api::Chat.read(&body).error.unwrap().contains("audit record"));
}

#[test]
fn bad_requests_and_flags_get_a_message() {
    let proxy = Proxy::start(&["--max-request-size", "1K"], |_, _| {});
    let (head, body) = proxy.post("/v1/files", "x".repeat(1025));
    assert!(
        head.contains(" 413 ")
            && body.contains("--max-request-size")
            && proxy.requests.try_recv().is_err()
    );
    assert!(proxy.post("/v1/files", "x").0.contains(" 502 "));
    let refused = |flags: &[&str], word| {
        Sandbox::new().run(&[&["proxy"], flags].concat(), "").assert_refused(2, &[word])
    };
    refused(&["--upstream", "127.0.0.1/v1"], "http://");
    refused(&["--upstream", "http://me:key@127.0.0.1/v1"], "credentials");
    refused(&["--upstream", "http://127.0.0.1/v1", "--listen", &proxy.address], "cannot listen");
}

#[test]
fn a_client_that_hangs_up_cancels_the_follow_up() {
    for stream in [false, true] {
        let (model, (closed, was_closed)) = (Model::writing(), channel());
        let request = model.request(Api::Chat, stream);
        let first =
            (request.to_string(), server::response(200, "", model.respond(Api::Chat, &request).1));
        let proxy = Proxy::start(&[], move |body, stream| match body == first.0.as_bytes() {
            true => stream.write_all(first.1.as_bytes()).unwrap(),
            false => closed.send(stream.read(&mut [0]).unwrap_or(0)).unwrap(),
        });
        let client = proxy.send(Api::Chat.path(), &request.to_string());
        proxy.requests.iter().nth(1).unwrap();
        drop(client);
        assert_eq!(was_closed.recv_timeout(Duration::from_secs(60)), Ok(0));
    }
}

#[test]
fn text_does_not_wait_and_a_signal_lets_the_reply_end() {
    let mut model = Model::calling(json!({"cents": 1250}), 50);
    model.meant.text = "On it.".into();
    let (reply, (go_on, may_go_on)) = (Api::Chat.reply(&model.meant, false, 5, true), channel());
    let split = reply.find("tool_calls").unwrap();
    let mut proxy = Proxy::start(&[], move |_, stream| {
        write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{}", &reply[..split]).unwrap();
        let () = may_go_on.recv().unwrap();
        stream.write_all(&reply.as_bytes()[split..]).unwrap();
    });
    let mut client = proxy.send(Api::Chat.path(), &model.request(Api::Chat, true).to_string());
    read_until(&mut client, "On it.");
    proxy.terminate();
    while TcpStream::connect(&proxy.address).is_ok() {
        std::thread::sleep(Duration::from_millis(10));
    }
    go_on.send(()).unwrap();
    read_until(&mut client, "[DONE]");
    assert!(proxy.child.wait().unwrap().success());
}

#[test]
fn a_websocket_is_carried_across() {
    let proxy = Proxy::start(&[], |_, stream| {
        stream
            .write_all(b"HTTP/1.1 101 X\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n")
            .unwrap();
        read_until(stream, "ping");
        stream.write_all(b"pong").unwrap();
    });
    let mut client = TcpStream::connect(&proxy.address).unwrap();
    client.write_all(b"GET /v1/realtime HTTP/1.1\r\nhost: p\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n").unwrap();
    read_until(&mut client, "\r\n\r\n");
    client.write_all(b"ping").unwrap();
    read_until(&mut client, "pong");
}
