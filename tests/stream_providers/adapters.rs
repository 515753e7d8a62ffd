//! Readers and streams in front of the decoder.

use super::*;

struct Reset;

impl std::io::Read for Reset {
    fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
        Err(std::io::ErrorKind::ConnectionReset.into())
    }
}

/// The start of a capture, which ends inside an event, and the updates that it gives.
fn dropped() -> (Vec<u8>, Vec<Update>) {
    let bytes = capture("01-chat-tool-complete.sse").1[..2000].to_vec();
    let updates = run(Decoder::new(), &bytes, 9);
    assert_eq!(calls(&updates).count(), 1);
    (bytes, updates)
}

#[test]
fn a_reader_gives_its_calls_before_its_error() {
    let (bytes, wanted) = dropped();
    let mut items: Vec<_> = Decoder::new().read(std::io::Read::chain(&bytes[..], Reset)).collect();
    assert!(items.pop().unwrap().is_err());
    assert_eq!(items.into_iter().map(Result::unwrap).collect::<Vec<_>>(), wanted);
}

#[cfg(all(feature = "futures", feature = "tokio"))]
#[tokio::test]
async fn the_async_adapters_agree() {
    use futures::StreamExt;
    let (bytes, wanted) = dropped();
    let chunks =
        bytes.chunks(7).map(|chunk| Ok(bytes::Bytes::copy_from_slice(chunk))).chain([Err("reset")]);
    let items: Vec<_> = Decoder::new().stream(futures::stream::iter(chunks)).collect().await;
    assert_eq!(items, wanted.iter().cloned().map(Ok).chain([Err("reset")]).collect::<Vec<_>>());
    let framed = tokio_util::codec::FramedRead::with_capacity(&bytes[..], Decoder::new(), 7);
    assert_eq!(framed.map(Result::unwrap).collect::<Vec<_>>().await, wanted);
}
