use std::fs::{self, File};
use std::io::Write;
use std::process::Child;
use std::sync::mpsc::Receiver;

use crate::support::*;

/// `play` on a pseudo-terminal.
struct Terminal {
    child: Child,
    keyboard: File,
    words: Receiver<String>,
}

impl Terminal {
    fn start(args: &[&str], no_color: &str) -> Self {
        let pty = nix::pty::openpty(None, None).unwrap();
        let mut play = command("play");
        play.args(args)
            .env("TERM", "xterm")
            .env("LC_ALL", "C.UTF-8")
            .env("NO_COLOR", no_color);
        let child = play
            .stdin(pty.slave.try_clone().unwrap())
            .stdout(pty.slave)
            .spawn()
            .unwrap();
        let keyboard = File::from(pty.master);
        // A prompt ends in a space and not in a new line.
        let words = pieces_of(keyboard.try_clone().unwrap(), b' ');
        Self {
            child,
            keyboard,
            words,
        }
    }

    /// What appears up to the next `end`.
    #[track_caller]
    fn until(&mut self, end: &str) -> String {
        let mut screen = String::new();
        while !screen.ends_with(end) {
            screen += &(self.words.recv_timeout(PATIENCE).expect(&screen) + " ");
        }
        screen
    }

    fn enter(&mut self, line: &str, prompt: &str) -> String {
        writeln!(self.keyboard, "{line}").unwrap();
        self.until(&format!("\n{prompt} "))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn following_the_hints_in_a_terminal_wins_brownes_game() {
    let mut terminal = Terminal::start(&["browne"], "1");
    let opening = terminal.until("\n1. ");
    assert!(opening.contains("White mates in 35") && !opening.contains('\x1b'));
    for number in 1..=35 {
        let hint = terminal.enter("hint", &format!("{number}."));
        let best = hint
            .split_once("Try ")
            .unwrap()
            .1
            .split(':')
            .next()
            .unwrap();
        let prompt = if number < 35 {
            format!("{}.", number + 1)
        } else {
            ">".to_owned()
        };
        let screen = terminal.enter(best, &prompt);
        assert!(screen.contains("is best"), "{screen}");
        assert_eq!(screen.contains("White wins by checkmate"), number == 35);
    }
    writeln!(terminal.keyboard, "quit").unwrap();
    assert!(terminal.child.wait().unwrap().success());
}

#[test]
fn a_terminal_gets_colour_and_chess_pieces() {
    let screen = Terminal::start(&["browne"], "").until("\n1. ");
    assert!(screen.contains("\x1b[38;5;231;") && screen.contains('♛'));
}

#[test]
fn mistakes_are_priced_taken_back_and_saved() {
    let folder = tempfile::tempdir().unwrap();
    let keys =
        "undo\nQz9\nka8\nKb1\nundo\nra8+\nmoves\nsave\nresign\nhint\nsave\nsave no/such.pgn\n";
    let mut play = command("play");
    play.current_dir(&folder).arg("1k6/8/8/8/8/8/R7/K7 w");
    let game = feed(&mut play, keys)
        .ok()
        .says("no move to take back")
        .says("\"Qz9\" is not a legal move");
    let game = game
        .says("Ra8+ turns a win into a draw")
        .says("Endbase plays 1... Kxa8");
    game.says("Draw by insufficient material")
        .says("game is over")
        .says("Cannot save to no/such.pgn");
    let saved = fs::read_to_string(folder.path().join("endbase.pgn")).unwrap();
    assert_eq!(saved.matches("1. Ra8+ $4 {").count(), 2, "{saved}");
    assert_eq!(saved.matches("[Result \"1/2-1/2\"]").count(), 2);
}

#[test]
fn the_clock_and_repetition_end_a_game() {
    let late = feed(
        command("play").arg("8/8/8/4k3/8/8/8/KR6 w - - 98 70"),
        "Rb2\n",
    );
    late.ok().says("Draw by the fifty-move rule.");
    // The black king has only two squares.
    let moves = "Kb1\nKa1\nKb1\nKa1\n";
    let shuffled = feed(command("play").arg("7k/5R2/5R2/8/8/8/8/K7 w"), moves);
    shuffled
        .ok()
        .says("loses")
        .says("stood twice")
        .says("Draw by threefold repetition.");
}

#[test]
fn a_game_starts_from_a_random_or_the_hardest_position_and_with_either_side() {
    feed(command("play").args(["--hardest", "KBNvK"]), "")
        .ok()
        .says("White mates in 33.");
    let random = |seed| {
        feed(command("play").args(["krk", "--seed", seed]), "")
            .ok()
            .says("White mates in")
            .out
    };
    assert_eq!(random("1"), random("1"));
    assert_ne!(random("1"), random("2"));
    let defending = feed(
        command("play").args(["--side", "black", "browne"]),
        "resign\n",
    )
    .ok();
    defending
        .says("Endbase plays 1. ")
        .says("h g f e")
        .says("White wins by resignation");
    run(command("play").arg("brown")).failed().says("`browne`");
}
