//! The most memory that the server takes under loads that fill each of its limits.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use crate::server::{Connection, Server};

const MIB: usize = 1 << 20;
/// Just under the limit, so that a new connection need not wait for an old one to be closed.
const CLIENTS: usize = 500;
const TIME: Duration = Duration::from_secs(8);
/// 218 legal moves.
const RICHEST: &str = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1_w";

/// One client's request, which the number makes new. It gives the status, if it reads the reply.
type Load = fn(&mut Connection, usize) -> Option<u16>;

fn paste(connection: &mut Connection, text: &str) -> Option<u16> {
    Some(connection.ask("POST", "/explorer/open", "", text).status)
}

fn endless_game(connection: &mut Connection, _: usize) -> Option<u16> {
    paste(connection, &"Nf3 Nf6 Ng1 Ng8 ".repeat(MIB / 16))
}

fn longest_game(connection: &mut Connection, _: usize) -> Option<u16> {
    let moves = "Rb1 Kg8 Ra1 Kh8 ".repeat(5000);
    let comment = "x".repeat(MIB - moves.len() - 100);
    let game = format!("[FEN \"7k/8/8/8/8/8/8/R3K3 w\"]\n{{{comment}}} {moves}");
    paste(connection, &game)
}

fn long_address(number: usize) -> String {
    let moves = "a1b1+h8g8+b1a1+g8h8+".repeat(600);
    format!("/explorer/position?fen=7k/8/8/8/8/8/8/R3K3_w_-_-_0_{number}&moves={moves}")
}

fn long_reply(connection: &mut Connection, number: usize) -> Option<u16> {
    Some(connection.get(&long_address(number)).status)
}

fn unread_replies(connection: &mut Connection, number: usize) -> Option<u16> {
    // More than the kernel holds for a connection.
    (0..4).for_each(|_| connection.send_get(&long_address(number)));
    None
}

fn search(connection: &mut Connection, number: usize) -> Option<u16> {
    let target = format!("/explorer/zugzwangs?name=KQvKP&from={}", number % 99);
    Some(connection.get(&target).status)
}

fn api(connection: &mut Connection, number: usize) -> Option<u16> {
    let target = match number % 2 {
        0 => format!("/standard?fen={RICHEST}_-_-_0_{number}"),
        _ => format!("/standard/mainline?fen=K3r3/8/5k2/Q7/8/8/8/8_w_-_-_0_{number}"),
    };
    Some(connection.get(&target).status)
}

fn measure(name: &str, clients: usize, loads: &[Load]) {
    let server = Server::on(crate::common::small_tables(), &["--cache", "1M"]);
    let (started, sent, answered) = (Instant::now(), AtomicUsize::new(1), AtomicUsize::new(0));
    let client = |load: Load| {
        let mut connection = server.connect();
        while started.elapsed() < TIME {
            match load(&mut connection, sent.fetch_add(1, Relaxed)) {
                Some(503) => break,
                Some(_) => _ = answered.fetch_add(1, Relaxed),
                None => std::thread::sleep(TIME),
            }
        }
    };
    std::thread::scope(|scope| {
        for &load in loads.iter().cycle().take(clients) {
            scope.spawn(move || client(load));
        }
    });
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    let mut words = status.split_whitespace().skip_while(|&it| it != "VmHWM:");
    let peak = words.nth(1).unwrap().parse::<usize>().unwrap() >> 10;
    println!(
        "{name}, {clients} clients: {peak} MiB with caches (target 250), {answered:?} answers"
    );
}

pub fn main() {
    measure("pastes of 1 MiB of moves", 12, &[endless_game]);
    let loads: [(&str, Load); 6] = [
        ("pastes of 1 MiB of moves", endless_game),
        ("pastes of the longest game", longest_game),
        ("long replies", long_reply),
        ("replies that nobody reads", unread_replies),
        ("searches", search),
        ("the API", api),
    ];
    for (name, load) in loads {
        measure(name, CLIENTS, &[load]);
    }
    measure("all of these", CLIENTS, &loads.map(|(_, load)| load));
}
