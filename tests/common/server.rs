//! A model's HTTP server, on loopback.

use std::io::{BufRead, BufReader, Read};

use serde_json::json;

/// Reads one request, and gives its head and body.
pub fn request(stream: impl Read) -> (String, Vec<u8>) {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).unwrap() > 2 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).unwrap();
    (head, body)
}

pub fn response(status: u16, headers: &str, body: impl ToString) -> String {
    let body = body.to_string();
    format!(
        "HTTP/1.1 {status} X\r\nconnection: close\r\n{headers}content-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// A chat completion with `text`.
pub fn says(text: &str) -> String {
    response(200, "", json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}))
}
