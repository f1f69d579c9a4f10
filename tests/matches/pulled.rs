//! Four engines play through one daemon, on a drive with both formats that comes and goes.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::thread::{scope, sleep};
use std::time::Duration;

use endbase::{Folder, Layers, Tablebase, Wdl};
use testkit::daemon::eventually;
use testkit::random_position;
use testkit::samples::Formats;
use testkit::site::{Fault, Site};
use testkit::uci::Engine;

use crate::game::Game;
use crate::games_or;

/// Far too few to win these endings without tables.
const LIMIT: &str = "nodes 1000";
const LONGEST_GAME: usize = 300;
/// The drive is pulled each time that this many games have begun.
const GAMES_PER_PULL: usize = 20;
const TIME_AWAY: Duration = Duration::from_secs(2);
/// Engines have this long to notice that the tables are back.
const RECOVERY: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Tally {
    begun: AtomicUsize,
    /// Counts the drive's departures and returns, so it is odd while the drive is away.
    epoch: AtomicU64,
    moves_away: AtomicUsize,
    /// Games that were won by the tables while they were there, and those of them that were won.
    owed: [AtomicUsize; 2],
    /// The same, for games in which the drive then left and did not return in time.
    interrupted: [AtomicUsize; 2],
}

fn play(engines: &mut [Engine; 2], game: &mut Game, tally: &Tally) {
    // The side that has to win, and the epoch in which that was last certain.
    let mut duty = None;
    while !game.is_over() && (game.plies() < LONGEST_GAME || duty.is_some()) {
        let (epoch, side) = (tally.epoch.load(SeqCst), game.turn());
        let is_there = epoch % 2 == 0;
        if is_there && !game.has_repeated() && game.value() == Some(Wdl::Win) {
            let was_lost = duty == Some((1 - side, epoch));
            assert!(!was_lost, "a win turned into a loss: {}", game.command());
            duty = Some((side, epoch));
        }
        engines[side].go_on(&game.command(), LIMIT);
        game.play(&engines[side].finish().best_move.unwrap());
        tally.moves_away.fetch_add(usize::from(!is_there), SeqCst);
    }
    if let Some((side, epoch)) = duty {
        let (is_won, stayed) = (
            game.winner() == Some(side),
            tally.epoch.load(SeqCst) == epoch,
        );
        assert!(is_won || !stayed, "a win slipped: {}", game.command());
        let counts = if stayed {
            &tally.owed
        } else {
            &tally.interrupted
        };
        counts[0].fetch_add(1, SeqCst);
        counts[1].fetch_add(usize::from(is_won), SeqCst);
    }
}

/// Plays two games at a time, while `meanwhile` runs again and again.
fn run_match(
    formats: &Formats,
    start: impl Fn() -> Engine,
    mut meanwhile: impl FnMut(&Tally),
) -> Tally {
    let (tally, referee) = (Tally::default(), Folder::open(formats.ours.path()).unwrap());
    let mut pairs = [(); 2].map(|()| [start(), start()]);
    let play_games = |engines: &mut [Engine; 2]| {
        let take = |begun| (begun < games_or(200)).then_some(begun + 1);
        while let Ok(number) = tally.begun.fetch_update(SeqCst, SeqCst, take) {
            let opening = formats.opening(number % 3, &mut fastrand::Rng::with_seed(number as u64));
            for engine in &mut *engines {
                engine.send("ucinewgame");
                engine.synchronise();
            }
            play(engines, &mut Game::new(opening, &referee), &tally);
        }
    };
    scope(|scope| {
        let players = pairs
            .each_mut()
            .map(|pair| scope.spawn(|| play_games(pair)));
        while !players.iter().all(|player| player.is_finished()) {
            meanwhile(&tally);
            sleep(Duration::from_millis(20));
        }
    });
    pairs.into_iter().flatten().for_each(Engine::quit);
    tally
}

#[test]
#[ignore = "needs root and tests/matches/build-stockfish"]
fn four_engines_win_what_is_won_while_the_drive_comes_and_goes() {
    let formats = Formats::new();
    let mut site = Site::with_daemon(formats.mixed.path(), &[]);
    let daemon = site.daemon.as_ref().unwrap();
    let (path, client) = (site.path(), daemon.client());
    let mut random = fastrand::Rng::with_seed(1);
    let mut serves = |&ending| {
        client
            .probe(&random_position(ending, &mut random), Layers::DTZ)
            .is_ok()
    };
    let mut pulls = 0;
    let ours = || Engine::stockfish("ours", &path, &[]);
    let tally = run_match(&formats, ours, |tally| {
        if tally.begun.load(SeqCst) >= pulls * GAMES_PER_PULL + GAMES_PER_PULL / 2 {
            pulls += 1;
            tally.epoch.fetch_add(1, SeqCst);
            site.begin(Fault::DrivePulled);
            sleep(TIME_AWAY);
            site.end(Fault::DrivePulled);
            eventually("the daemon serves again", || {
                formats.endings.iter().all(&mut serves)
            });
            sleep(RECOVERY);
            tally.epoch.fetch_add(1, SeqCst);
        }
    });
    let (games, away) = (tally.begun.load(SeqCst), tally.moves_away.load(SeqCst));
    let [owed, interrupted] =
        [&tally.owed, &tally.interrupted].map(|it| it.each_ref().map(|it| it.load(SeqCst)));
    println!(
        "{games} games on {} endings, with no crash",
        formats.endings.len()
    );
    println!(
        "The drive was pulled {pulls} times, and {away} moves were made before it counted as back"
    );
    println!(
        "Won by the tables, which then stayed: {} of {} were won",
        owed[1], owed[0]
    );
    println!(
        "Won by the tables, which then left: {} of {} were won",
        interrupted[1], interrupted[0]
    );
    assert!(pulls > 0 && away > 0 && owed[0] > 0);
}
