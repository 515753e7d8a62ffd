//! TLS and proxies, against servers on loopback. The proxy answers for the host `model.test`
//! itself, so that name is never looked up.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tempfile::TempDir;

use crate::common::server::{request, says};
use crate::{CUT, FILL, SCHEMA};

/// A model on a port of its own, and a folder with the call, its schema and the model's certificate.
struct Site {
    dir: TempDir,
    address: String,
    /// The first line of each request, a proxy's `CONNECT` included.
    requests: Receiver<String>,
}

impl Site {
    fn new(has_tls: bool, is_proxy: bool) -> Self {
        let made =
            rcgen::generate_simple_self_signed(["model.test".into(), "127.0.0.1".into()]).unwrap();
        let dir = TempDir::new().unwrap();
        for (name, text) in [("schema", SCHEMA), ("call", CUT), ("ca.pem", &made.cert.pem())] {
            std::fs::write(dir.path().join(name), text).unwrap();
        }
        let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        #[allow(deprecated, reason = "the client has the same provider")]
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![made.cert.into()], key.into()).unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, (sender, requests)) = (listener.local_addr().unwrap().to_string(), channel());
        let note = move |head: String| sender.send(head.lines().next().unwrap_or_default().into());
        let answer = move |mut stream: TcpStream| -> std::io::Result<()> {
            let mut first = [0];
            stream.peek(&mut first)?;
            if is_proxy && first == [5] {
                let _ = note(socks_handshake(&mut stream)?);
            } else if is_proxy {
                let _ = note(request(&stream).0);
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            }
            if !has_tls {
                let _ = note(request(&stream).0);
                return stream.write_all(says(FILL).as_bytes());
            }
            let mut connection = ServerConnection::new(config.clone()).unwrap();
            connection.complete_io(&mut stream)?;
            let mut stream = StreamOwned::new(connection, stream);
            let _ = note(request(&mut stream).0);
            stream.write_all(says(FILL).as_bytes())?;
            stream.flush()
        };
        std::thread::spawn(move || {
            listener.incoming().for_each(|stream| _ = answer(stream.unwrap()))
        });
        Self { dir, address, requests }
    }

    /// The exit code, and all that was printed.
    fn recover(&self, url: &str, variables: &[(&str, &str)]) -> (i32, String) {
        let output = Command::new(env!("CARGO_BIN_EXE_suture"))
            .args(["recover", "call", "--schema", "schema", "--query", "Send 1250 cents to acct_7"])
            .args(["--llm-url", url, "--model", "m", "--retries", "0"])
            .env_clear()
            .envs(variables.iter().copied())
            .current_dir(&self.dir)
            .output()
            .unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    }

    fn requests(&self) -> Vec<String> {
        self.requests.try_iter().collect()
    }
}

/// Accepts a SOCKS 5 connection, and gives the name of the host that it is for.
fn socks_handshake(stream: &mut TcpStream) -> std::io::Result<String> {
    // Reads a head of `len` bytes, then as many bytes as its last says, and `more`.
    let counted = |mut stream: &TcpStream, len: usize, more: usize| {
        let mut head = vec![0; len];
        stream.read_exact(&mut head)?;
        let mut rest = vec![0; usize::from(head[len - 1]) + more];
        stream
            .read_exact(&mut rest)
            .map(|()| String::from_utf8_lossy(&rest[..rest.len() - more]).into())
    };
    counted(stream, 2, 0)?;
    stream.write_all(&[5, 0])?;
    let host = counted(stream, 5, 2)?;
    stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).map(|()| host)
}

const POST: &str = "POST /v1/chat/completions HTTP/1.1";

#[test]
fn a_certificate_is_trusted_only_if_it_is_given() {
    let site = Site::new(true, false);
    let url = format!("https://{}/v1", site.address);
    let (code, printed) = site.recover(&url, &[]);
    assert!(code == 1 && printed.contains("certificate"), "{printed}");
    let (code, printed) = site.recover(&url, &[("SSL_CERT_FILE", "absent.pem")]);
    assert!(code == 2 && printed.contains("absent.pem"), "{printed}");
    assert!(site.requests().is_empty());
    assert_eq!(site.recover(&url, &[("SSL_CERT_FILE", "ca.pem")]).0, 0);
    assert_eq!(site.requests(), [POST].repeat(2));
}

#[test]
fn the_proxy_is_chosen_by_the_scheme() {
    let (secure, plain) = (Site::new(true, true), Site::new(false, true));
    let variables = [
        ("HTTPS_PROXY", &*secure.address),
        ("HTTP_PROXY", &*plain.address),
        ("ALL_PROXY", "not a proxy"),
        ("SSL_CERT_FILE", "ca.pem"),
    ];
    assert_eq!(secure.recover("https://model.test/v1", &variables).0, 0);
    assert_eq!(secure.requests(), ["CONNECT model.test:443 HTTP/1.1", POST].repeat(2));
    assert_eq!(plain.recover("http://model.test/v1", &variables).0, 0);
    assert_eq!(plain.requests(), ["CONNECT model.test:80 HTTP/1.1", POST].repeat(2));
    let socks = format!("socks5h://{}", plain.address);
    assert_eq!(plain.recover("http://model.test/v1", &[("all_proxy", &socks)]).0, 0);
    assert_eq!(plain.requests(), ["model.test", POST].repeat(2));
}

#[test]
fn a_proxy_is_never_passed_over_in_silence() {
    let (site, proxy) = (Site::new(false, false), Site::new(false, true));
    let (code, printed) =
        site.recover("http://model.test/v1", &[("http_proxy", "ftp://me:hunter2@127.0.0.1")]);
    assert!(
        code == 2 && printed.contains("http_proxy is not") && !printed.contains("hunter2"),
        "{printed}"
    );

    let url = format!("http://{}/v1", site.address);
    for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
        let (code, printed) = site.recover(&url, &[(name, &proxy.address)]);
        assert!(code == 0 && printed.contains(&format!("directly, since {name} is")), "{printed}");
    }
    let (code, printed) =
        site.recover(&url, &[("HTTP_PROXY", &proxy.address), ("NO_PROXY", "127.0.0.1")]);
    assert!(code == 0 && !printed.contains("directly"), "{printed}");
    assert!(proxy.requests().is_empty());
}

#[cfg(feature = "proxy")]
#[test]
fn our_own_proxy_goes_through_the_environments() {
    use std::io::{BufRead, BufReader};

    let site = Site::new(true, true);
    let mut child = Command::new(env!("CARGO_BIN_EXE_suture"))
        .args(["proxy", "--upstream", "https://model.test/v1", "--listen", "127.0.0.1:0"])
        .env_clear()
        .envs([("HTTPS_PROXY", &*site.address), ("SSL_CERT_FILE", "ca.pem")])
        .current_dir(&site.dir)
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let (mut log, mut listening) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    let response = log.read_line(&mut listening).and_then(|_| {
        let mut stream = TcpStream::connect(listening.split('/').nth(2).unwrap_or_default())?;
        stream.write_all(b"POST /v1/embeddings HTTP/1.0\r\ncontent-length: 2\r\n\r\n{}")?;
        std::io::read_to_string(stream)
    });
    child.kill().unwrap();
    child.wait().unwrap();
    let (response, sent) = (response.unwrap(), says(FILL));
    assert!(response.ends_with(sent.split_once("\r\n\r\n").unwrap().1), "{response}");
    let expected = ["CONNECT model.test:443 HTTP/1.1", "POST /v1/embeddings HTTP/1.1"];
    assert_eq!(site.requests(), expected);
}
