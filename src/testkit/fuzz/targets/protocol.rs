use std::io::Read;

use endbase_client::wire::{
    HEADER_BYTES, Inbox, Kind, MAX_REQUEST_BYTES, Options, Refusal, Reply, Request,
};

use super::position::check_moves;

/// The first byte says in what pieces the rest arrives. Each message is read both as a request
/// and as a reply, and whatever decodes survives being encoded again.
pub fn protocol(input: &[u8]) {
    let Some((&piece, mut stream)) = input.split_first() else {
        return;
    };
    let (mut inbox, piece) = (Inbox::default(), 1 + u64::from(piece).pow(2));
    loop {
        while let Some((frame, body)) = inbox.take() {
            request(frame.kind, body);
            for error_fields in [false, true] {
                let options = Options {
                    error_fields,
                    ..Options::default()
                };
                reply(frame.kind, options, body);
                Refusal::decode(frame.status, options, body).encode(options, &mut Vec::new());
            }
        }
        if inbox
            .peek()
            .is_some_and(|frame| frame.length > MAX_REQUEST_BYTES)
        {
            return;
        }
        if inbox
            .fill(|room| (&mut stream).take(piece).read(room))
            .unwrap()
            == 0
        {
            return assert!(stream.is_empty(), "the inbox had no room");
        }
    }
}

fn request(kind: Kind, body: &[u8]) {
    let Ok(request) = Request::decode(kind, body) else {
        return;
    };
    if let Request::Probe { positions, .. }
    | Request::Moves {
        position: positions,
        ..
    } = request
    {
        for position in (0..positions.count()).flat_map(|at| positions.get(at)) {
            check_moves(&position);
        }
    }
    let (mut once, mut twice) = (Vec::new(), Vec::new());
    request.encode(7, &mut once);
    Request::decode(kind, &once[HEADER_BYTES..])
        .unwrap()
        .encode(7, &mut twice);
    assert_eq!(once, twice);
}

fn reply(kind: Kind, options: Options, body: &[u8]) {
    if let Ok(reply) = Reply::decode(kind, options, body) {
        let mut again = Vec::new();
        reply.encode(options, &mut again);
        assert!(Reply::decode(kind, options, &again).is_ok());
    }
}
