use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use endbase::Color;
use endbase::format::{FORMAT_VERSION, FileId, Header, Stream, TableFile};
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
    /// A table, such as KQvKR.ebt
    file: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let path = args.file.display();
    anyhow::ensure!(
        !args.file.is_dir(),
        "{path} is a folder: name a table in it"
    );
    let table = TableFile::open(&args.file, FileId::default()).context(path.to_string())?;
    let mut out = io::stdout().lock();
    match args.json {
        true => writeln!(out, "{}", object(table.header()))?,
        false => describe(table.header(), &mut out)?,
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
        "version": FORMAT_VERSION,
        "content_id": format!("{:016x}", header.content_id),
        "bytes": header.file_bytes(),
        "layers": layers.collect::<Map<_, _>>(),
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
