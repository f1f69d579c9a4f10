//! The daemon's answers are those of the same tables read directly.

use endbase::client::Client;
use endbase::{ErrorKind, Folder, Layers, Material, Position, Tablebase, Wdl};
use testkit::daemon::{Daemon, eventually};
use testkit::{random_position, small_tables};

use crate::{KQVKR_SET, copy_of, deepest, kind_of, sample};

fn both_clients(daemon: &Daemon) -> [Client; 2] {
    let sharing = daemon.client();
    sharing.connect().unwrap();
    [sharing, daemon.client().without_shared_cache()]
}

#[test]
fn values_and_moves_equal_the_folders_in_every_ending() {
    let (daemon, folder) = (
        Daemon::start(&[small_tables()], &[]),
        Folder::open(small_tables()).unwrap(),
    );
    let mut random = fastrand::Rng::with_seed(1);
    for client in both_clients(&daemon) {
        for ending in Material::all_up_to(4) {
            for material in [ending, ending.flipped()].repeat(6) {
                let position = random_position(material, &mut random).with_clock(random.u32(..110));
                let layers = Layers::from_bits(random.u8(..8));
                // The second time round, the pages are in the cache.
                for _ in 0..2 {
                    assert_eq!(
                        client.probe(&position, layers),
                        folder.probe(&position, layers)
                    );
                    assert_eq!(
                        client.moves(&position, layers),
                        folder.moves(&position, layers)
                    );
                    assert_eq!(client.probe_wdl(&position), folder.probe_wdl(&position));
                }
            }
            assert_eq!(client.statistics(ending), folder.statistics(ending));
        }
        assert_eq!(client.endings(), folder.endings());
        assert_eq!(client.max_pieces(), 4);
        let value = client.probe(&deepest(), Layers::ALL).unwrap();
        assert_eq!(
            (value.wdl, value.dtz, value.dtm),
            (Wdl::Win, Some(61), Some(69))
        );
    }
}

#[test]
fn a_long_batch_keeps_its_order_and_its_errors() {
    let (tables, folder) = (copy_of(&KQVKR_SET), Folder::open(small_tables()).unwrap());
    let odd: [(Position, _); 3] = [
        ("8/8/8/4k3/8/8/4P3/4K3 w", Some(ErrorKind::MissingTable)),
        (
            "4k3/pppp4/8/8/8/8/PPPP4/4K3 w",
            Some(ErrorKind::TooManyPieces),
        ),
        ("4k3/8/8/8/8/8/8/4K3 w", None),
    ]
    .map(|(fen, kind)| (fen.parse().unwrap(), kind));
    let mut positions: Vec<_> = sample(&KQVKR_SET, 2500, Layers::WDL)
        .iter()
        .map(|it| it.0)
        .collect();
    positions.splice(1023..1023, odd.map(|it| it.0));
    for (which, layers) in [
        (0, Layers::WDL),
        (0, Layers::DTM),
        (1, Layers::WDL),
        (1, Layers::DTM),
    ] {
        let daemon = Daemon::start(&[tables.path()], &[]);
        let mut answers = both_clients(&daemon)[which].probe_batch(&positions, layers);
        let mut expected = folder.probe_batch(&positions, layers);
        let failures: Vec<_> = answers.drain(1023..1026).collect();
        expected.drain(1023..1026);
        assert_eq!(answers, expected);
        let missing = failures[0].clone().unwrap_err().ending();
        assert_eq!(missing, "KPvK".parse().ok());
        assert!(failures.into_iter().map(kind_of).eq(odd.map(|it| it.1)));
    }
}

#[test]
fn en_passant_reaches_the_daemon() {
    let daemon = Daemon::start(&[small_tables()], &[]);
    let folder = Folder::open(small_tables()).unwrap();
    let [with, without] = ["e3", "-"].map(|square| {
        let fen = format!("8/8/8/8/3pP3/8/k7/7K b - {square}");
        fen.parse::<Position>().unwrap()
    });
    assert_ne!(
        folder.moves(&with, Layers::ALL),
        folder.moves(&without, Layers::ALL)
    );
    for client in both_clients(&daemon) {
        assert_eq!(
            client.moves(&with, Layers::ALL),
            folder.moves(&with, Layers::ALL)
        );
    }
}

#[test]
fn a_probe_that_may_not_wait_gets_its_page_behind_it() {
    for which in 0..2 {
        let daemon = Daemon::start(&[small_tables()], &[]);
        let client = &both_clients(&daemon)[which];
        assert_eq!(
            kind_of(client.try_probe_wdl(&deepest())),
            Some(ErrorKind::NotYet)
        );
        eventually("the page arrives", || {
            client.try_probe_wdl(&deepest()) == Ok(Wdl::Win)
        });
    }
}
