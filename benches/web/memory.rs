//! The most memory that the server takes under loads that fill each of its limits.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use testkit::web_server::{Connection, Server};

const MIB: usize = 1 << 20;
/// Just under the limit, so that a new connection need not wait for an old one to be closed.
const CLIENTS: usize = 500;
const TIME: Duration = Duration::from_secs(8);
/// 218 legal moves.
const RICHEST: &str = "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1_w";
/// The shortest mate does not fit the clock, so the judge searches as far as it may.
const LATE_MATE: &str = "K3r3/8/5k2/Q7/8/8/8/8_w_-_-_36";

/// One client's request, which the number makes new. It gives the status, if a reply is read.
type Load = fn(&mut Connection, usize) -> Option<u16>;

fn paste(connection: &mut Connection, text: &str) -> Option<u16> {
    connection.send_request("POST", "/explorer/open", "", text);
    Some(connection.receive()?.status)
}

/// On a machine this busy, a client may be too slow for the server.
fn get(connection: &mut Connection, target: &str) -> Option<u16> {
    connection.send_request("GET", target, "", "");
    Some(connection.receive()?.status)
}

fn many_games(connection: &mut Connection, _: usize) -> Option<u16> {
    let game = format!("{}*\n\n", "Nf3 Nf6 Ng1 Ng8 ".repeat(1000));
    paste(connection, &game.repeat(MIB / game.len()))
}

fn tiny_games(connection: &mut Connection, _: usize) -> Option<u16> {
    paste(connection, &"e4 *\n".repeat(MIB / 5))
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
    get(connection, &long_address(number))
}

fn unread_replies(connection: &mut Connection, number: usize) -> Option<u16> {
    // More than the kernel holds for a connection.
    (0..4).for_each(|_| connection.send_request("GET", &long_address(number), "", ""));
    None
}

fn search(connection: &mut Connection, number: usize) -> Option<u16> {
    let target = format!("/explorer/zugzwangs?name=KQvKP&from={}", number % 99);
    get(connection, &target)
}

fn late_mate(connection: &mut Connection, number: usize) -> Option<u16> {
    get(
        connection,
        &format!("/explorer/position?fen={LATE_MATE}_{number}"),
    )
}

fn api(connection: &mut Connection, number: usize) -> Option<u16> {
    let target = match number % 2 {
        0 => format!("/standard?fen={RICHEST}_-_-_0_{number}"),
        _ => format!("/standard/mainline?fen=K3r3/8/5k2/Q7/8/8/8/8_w_-_-_0_{number}"),
    };
    get(connection, &target)
}

fn measure(name: &str, clients: usize, loads: &[Load]) {
    let mut wanted = std::env::args()
        .skip(1)
        .filter(|arg| arg != "memory" && !arg.starts_with('-'));
    if wanted.next().is_some_and(|words| !name.contains(&words)) {
        return;
    }
    let server = Server::on(testkit::small_tables(), &["--cache", "1M"]);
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
    let loads: [(&str, Load); 9] = [
        ("pastes of 1 MiB of moves", endless_game),
        ("pastes of the longest game", longest_game),
        ("pastes of many games", many_games),
        ("pastes of tiny games", tiny_games),
        ("long replies", long_reply),
        ("replies that nobody reads", unread_replies),
        ("searches", search),
        ("late mates", late_mate),
        ("the API", api),
    ];
    for (name, load) in loads {
        measure(name, CLIENTS, &[load]);
    }
    measure("all of these", CLIENTS, &loads.map(|(_, load)| load));
}
