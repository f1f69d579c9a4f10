use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use endbase_core::{Color, Layer, Material, Wdl};
use endbase_study::Summary;

use super::tables::Source;
use super::terminal::{Style, count, counted};

const MAX_ROWS: usize = 20;
const BAR_COLUMNS: u128 = 48;

/// Show how often an ending is won, its longest wins, and a histogram of depths
#[derive(clap::Args)]
#[command(after_help = "Examples:
  endbase stats KQvKR
  endbase stats --json KBBvKN")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Write one JSON object, with the count at every depth
    #[arg(long)]
    json: bool,
    /// Draw the histogram of DTZ, not of moves to mate
    #[arg(long, conflicts_with = "json")]
    dtz: bool,
    /// Such as KRPvKR
    ending: Material,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let ending = args.ending;
    ensure!(
        ending != Material::KINGS,
        "bare kings always draw, and have no table"
    );
    let statistics = args.source.open()?.statistics(ending);
    let statistics = statistics.map_err(|error| args.source.with_cure(error))?;
    let summary = Summary::new(ending, statistics);
    let statistics = &summary.statistics;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string(&summary)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let wanted = match args.dtz || statistics.dtm.is_none() {
        true => Layer::Dtz,
        false => Layer::Dtm,
    };
    statistics.depths(wanted).with_context(|| {
        let (what, why) = match statistics.dtm {
            Some(_) => (format!("{wanted} statistics"), ""),
            None => ("statistics".to_owned(), ", as Syzygy files hold none"),
        };
        format!("{ending} has no {what}{why}{}", args.source.cure(&[ending]))
    })?;
    let style = Style::of_stdout();
    for &turn in ending.sides() {
        writeln!(
            out,
            "{}\n",
            style.bold(format!("{ending}, {turn:?} to move"))
        )?;
        if let Some(outcomes) = statistics.outcomes(turn) {
            write_outcomes(turn, outcomes, &mut out)?;
        }
        write_longest(turn, &summary, &mut out)?;
        // The other side's wins would be the same picture a ply later, so only one is drawn.
        write_histogram(turn, wanted, &summary, &mut out)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn sum(counts: &[u64]) -> u64 {
    counts.iter().fold(0, |sum, &n| sum.saturating_add(n))
}

fn percent(part: u64, whole: u64) -> String {
    match 100.0 * part as f64 / whole.max(1) as f64 {
        share if part > 0 && share < 0.01 => "<0.01%".to_owned(),
        share if part < whole && share > 99.99 => ">99.99%".to_owned(),
        share => format!("{share:.2}%"),
    }
}

fn write_outcomes(turn: Color, outcomes: [u64; 5], out: &mut impl Write) -> io::Result<()> {
    let [losses, blessed, draws, cursed, wins] = outcomes;
    let rows = [
        (Wdl::Win, format!("{turn:?} wins"), wins),
        (Wdl::CursedWin, "Cursed win".to_owned(), cursed),
        (Wdl::Draw, "Draw".to_owned(), draws),
        (Wdl::BlessedLoss, "Blessed loss".to_owned(), blessed),
        (Wdl::Loss, format!("{:?} wins", !turn), losses),
    ];
    for (outcome, name, positions) in rows {
        if positions > 0 || outcome as i8 % 2 == 0 {
            let share = percent(positions, sum(&outcomes));
            let row = format!("{name:14}{:>16}{share:>9}", count(positions));
            writeln!(out, "  {}", Style::of_stdout().outcome(outcome, row))?;
        }
    }
    writeln!(out)?;
    for (winner, spoiled, kept) in [(turn, cursed, wins), (!turn, blessed, losses)] {
        if spoiled > 0 {
            let share = percent(spoiled, sum(&[spoiled, kept]));
            let spoiled = count(spoiled);
            writeln!(
                out,
                "  The fifty-move rule takes away {spoiled} of {winner:?}'s wins ({share})."
            )?;
        }
    }
    if cursed == 0 && blessed == 0 {
        writeln!(out, "  The fifty-move rule takes no win away.")?;
    }
    writeln!(out)
}

fn write_longest(turn: Color, summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    for winner in [turn, !turn] {
        for layer in [Layer::Dtm, Layer::Dtz] {
            let Some(longest) = (summary.longest(turn, winner, layer)).filter(|it| it.plies > 0)
            else {
                continue;
            };
            let plies = longest.plies as u64;
            let depth = match layer {
                Layer::Dtm => format!("mate: {}", counted(plies.div_ceil(2), "move")),
                _ => format!("DTZ: {}", counted(plies, "ply")),
            };
            let positions = counted(longest.positions, "position");
            writeln!(out, "  {winner:?}'s longest {depth}, in {positions}")?;
            for example in longest.examples.iter().take(2) {
                writeln!(out, "    {example}")?;
            }
        }
    }
    writeln!(out)
}

fn write_histogram(
    turn: Color,
    layer: Layer,
    summary: &Summary,
    out: &mut impl Write,
) -> io::Result<()> {
    let rows = summary.histogram(turn, layer, MAX_ROWS);
    let Some(tallest) = rows.iter().map(|row| row.1.max(1)).max() else {
        return Ok(());
    };
    let unit = match layer {
        Layer::Dtm => "moves to mate",
        _ => "DTZ in plies",
    };
    writeln!(out, "  {turn:?}'s wins by {unit}")?;
    for (span, wins) in rows {
        let depths = match span.into_inner() {
            (first, last) if first == last => format!("{first}"),
            (first, last) => format!("{first}-{last}"),
        };
        let columns = (u128::from(wins) * BAR_COLUMNS).div_ceil(tallest.into());
        let bar = Style::of_stdout().bar(columns as usize);
        let line = format!("{depths:>9}{:>15}  {bar}", count(wins));
        writeln!(out, "{}", line.trim_end())?;
    }
    writeln!(out)
}
