//! Published mates against DTM as the solver reads it, which takes no WDL where it stands alone.

use endbase::{Layer, Position, Tablebase};
use endbase_generate::pack::{ANY, Cells};
use endbase_generate::solve::Stored;

use crate::published::rows_by_ending;
use crate::tables;

#[test]
#[ignore = "needs ENDBASE_REFERENCE"]
fn mates_agree_without_wdl() {
    let tables = tables();
    let mut counts = rows_by_ending("outcome-counts.csv", &tables);
    let mut random = rows_by_ending("positions.csv", &tables);
    let mut longest = rows_by_ending("longest-mates.csv", &tables);
    for ending in tables.endings().unwrap().iter().map(|info| info.ending) {
        let depths = tables.statistics(ending).unwrap().dtm.unwrap().0;
        for row in counts.remove(&ending).unwrap() {
            let ours = &depths[usize::from(row[0] == "black")];
            let count = |column: usize| row[column].parse::<u64>().unwrap();
            assert_eq!(
                [ours.wins.iter().sum(), ours.draws, ours.losses.iter().sum()],
                [count(1) + count(2), count(3), count(4) + count(5)],
                "{ending} {}",
                row[0]
            );
        }
        let cells = Stored::new(&tables, ending, Layer::Dtm, 1 << 30).unwrap();
        let longest = longest
            .remove(&ending)
            .into_iter()
            .flatten()
            .map(|row| (row, 1));
        let random = random
            .remove(&ending)
            .into_iter()
            .flatten()
            .map(|row| (row, 3));
        for (row, column) in longest.chain(random) {
            let (position, plies): (Position, i32) =
                (row[0].parse().unwrap(), row[column].parse().unwrap());
            // Neither cells nor statistics have positions with an en passant right.
            if position.en_passant().is_some() {
                continue;
            }
            let found = (tables
                .catalog()
                .orient(position.material(), position.turn()))
            .unwrap();
            let (layout, side) = (cells.natural_layout(found.side), found.side);
            let (at, mut block) = (layout.locate(layout.squares(&position, found.flip)), [0; _]);
            cells
                .read_block(side, &layout, at.block(), &mut block)
                .unwrap();
            let moves = Some(block[at.offset()]).filter(|&moves| moves != ANY);
            assert_eq!(
                u32::from(moves.unwrap_or(0)),
                plies.unsigned_abs().div_ceil(2),
                "{position}"
            );
            if column == 1 {
                assert_eq!(
                    depths[side as usize].wins.len() as i32 - 1,
                    plies,
                    "{position}"
                );
            }
        }
    }
}
