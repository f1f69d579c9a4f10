use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use endbase_core::Color;
use endbase_core::format::syzygy::SyzygyFile;
use endbase_core::format::{FORMAT_VERSION, Header, Stream};
use endbase_folder::{Format, OpenedFile, Seal, SealHome, list_tables};
use serde_json::{Map, Value, json};

use super::terminal::{bytes, counted};

/// Describe a table file: its ending, layers, codecs and sizes
///
/// Only the header is read. `endbase verify` checks the rest.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  endbase info tables/KQvKR.ebt")]
pub struct Args {
    /// Write one JSON object
    #[arg(long)]
    json: bool,
    /// A table, such as KQvKR.ebt or KQvKR.rtbw
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = args.file.display();
    anyhow::ensure!(
        !args.file.is_dir(),
        "{path} is a folder: name a table in it"
    );
    let seals = list_tables(&[&args.file]).seals_by_name();
    let file =
        OpenedFile::open(&args.file, &seals.paths_for(&args.file)).context(path.to_string())?;
    let (mut out, seal) = (io::stdout().lock(), SealHome::default().seal_of(&file));
    match (&file.format, args.json) {
        (Format::Ebt(header), true) => writeln!(out, "{}", object(header))?,
        (Format::Ebt(header), false) => describe(header, &mut out)?,
        (Format::Syzygy(file), true) => writeln!(out, "{}", syzygy_object(file, seal.is_some()))?,
        (Format::Syzygy(file), false) => {
            let (table, checksum) = (file.table, checksum(file));
            let (ending, layer, size) = (table.ending, table.layer, bytes(table.file_bytes));
            writeln!(out, "{ending}: Syzygy {layer}, {size}, checksum {checksum}")?;
            match seal.as_ref().and_then(Seal::path) {
                Some(path) => writeln!(out, "Sealed by {}", path.display())?,
                None => writeln!(out, "Not sealed yet: it is checked before its first value")?,
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The name of a side in JSON.
pub fn side_name(side: Color) -> &'static str {
    ["white", "black"][side as usize]
}

fn model_bytes(stream: &Stream) -> u64 {
    stream.guide.len - stream.page_count * size_of::<u64>() as u64
}

fn object(header: &Header) -> Value {
    let stream_object = |stream: &Stream| {
        json!({
            "side": side_name(stream.side),
            "codec": stream.codec.name(),
            "order": stream.layout.to_string(),
            "bytes": stream.file_bytes(),
            "model_bytes": model_bytes(stream),
            "pages": stream.page_count,
        })
    };
    let layers = header.layers().iter().map(|layer| {
        let streams: Value = header.streams_of(layer).map(stream_object).collect();
        let object = json!({"bytes": header.layer_bytes(layer), "streams": streams});
        (layer.name().to_owned(), object)
    });
    json!({
        "ending": header.ending.to_string(),
        "format": "ebt",
        "version": FORMAT_VERSION,
        "content_id": format!("{:016x}", header.content_id),
        "bytes": header.file_bytes(),
        "layers": layers.collect::<Map<_, _>>(),
    })
}

fn checksum(file: &SyzygyFile) -> String {
    format!("{:032x}", u128::from_be_bytes(file.checksum))
}

fn syzygy_object(file: &SyzygyFile, is_sealed: bool) -> Value {
    json!({
        "ending": file.table.ending.to_string(),
        "format": "syzygy",
        "version": null,
        "content_id": checksum(file),
        "bytes": file.table.file_bytes,
        "sealed": is_sealed,
        "layers": {file.table.layer.name(): {"bytes": file.table.file_bytes, "streams": []}},
    })
}

fn describe(header: &Header, out: &mut impl Write) -> io::Result<()> {
    writeln!(
        out,
        "{}: {} in {}, format version {FORMAT_VERSION}, content ID {:016x}\n",
        header.ending,
        bytes(header.file_bytes()),
        counted(header.page_count, "page"),
        header.content_id,
    )?;
    let mut row = |[layer, side, codec, order, size, model]: [&str; 6]| {
        writeln!(
            out,
            "{layer:7}{side:9}{codec:12}{order:8}{size:>12}{model:>12}"
        )
    };
    row(["Layer", "To move", "Codec", "Order", "Size", "Model"])?;
    for stream in &header.streams {
        row([
            &stream.layer.to_string(),
            &format!("{:?}", stream.side),
            stream.codec.name(),
            &stream.layout.to_string(),
            &bytes(stream.file_bytes()),
            &bytes(model_bytes(stream)),
        ])?;
    }
    Ok(())
}
