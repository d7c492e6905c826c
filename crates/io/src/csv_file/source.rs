//! From bytes to pieces of cells, a batch at a time.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::CsvReader;
use super::blocks::{self, Block, Blocks};
use super::dialect::{self, Dialect};
use super::header::Header;
use super::piece::Piece;
use super::rows::Rows;
use crate::{Error, Result};

/// Text in one batch.
const BATCH_BYTES: usize = 6 << 20;

/// The most text of a table that is read whole.
pub(super) const MAX_BYTES: u64 = 16 << 30;

/// A gzipped file may unpack to this many times its size, or to `ALWAYS_UNPACKED`. Tables shrink 3 to 50 times.
const MAX_EXPANSION: u64 = 200;
const ALWAYS_UNPACKED: u64 = 64 << 20;

/// Bytes, and the file that they are from.
pub(super) struct Origin<'a> {
    bytes: Box<dyn Read + 'a>,
    path: Option<PathBuf>,
    max_unpacked: u64,
}

impl<'a> Origin<'a> {
    pub(super) fn stream(bytes: impl Read + 'a) -> Self {
        Self { bytes: Box::new(bytes), path: None, max_unpacked: u64::MAX }
    }

    pub(super) fn file(path: &Path) -> Result<Self> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (size, file) = opened.map_err(Error::file("read", path))?;
        let origin = match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
            true => Self {
                max_unpacked: size.saturating_mul(MAX_EXPANSION).max(ALWAYS_UNPACKED),
                ..Self::stream(flate2::read::MultiGzDecoder::new(file))
            },
            false => Self::stream(file),
        };
        Ok(Self { path: Some(path.to_owned()), ..origin })
    }
}

/// A file whose header has been read.
pub(super) struct Source<'a> {
    pub(super) dialect: Dialect,
    pub(super) header: Header,
    pub(super) n_bytes: u64,
    blocks: Blocks<Box<dyn Read + 'a>>,
    path: Option<PathBuf>,
    max_unpacked: u64,
    /// Blank rows count towards the length of the next, so that endless ones are refused too.
    blank_bytes: usize,
}

impl<'a> Source<'a> {
    pub(super) fn open(Origin { bytes, path, max_unpacked }: Origin<'a>, options: &CsvReader) -> Result<Self> {
        let mut text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut start = Vec::new();
        let read = text.by_ref().take(dialect::SAMPLE_BYTES as u64).read_to_end(&mut start);
        read.map_err(|cause| naming(path.as_deref(), Error::Read(cause)))?;
        let dialect = Dialect::detect(&start, options.separator)?;
        let header = Header::find(&start, dialect, options.header, options.schema.as_ref())?;

        let rest = Block { text: Vec::new(), first_line: 1 + blocks::count_lines(&start[..header.end]) };
        let source = Box::new(std::io::Cursor::new(start.split_off(header.end)).chain(text)) as Box<dyn Read>;
        let blocks = Blocks { source, separator: dialect.separator, rest };
        Ok(Self { dialect, header, n_bytes: 0, blocks, path, max_unpacked, blank_bytes: 0 })
    }

    /// The next few megabytes, or `None` at the end.
    pub(super) fn next_batch(&mut self) -> Result<Option<Vec<Piece>>> {
        let (dialect, header, first_line) = (self.dialect, &self.header, self.blocks.rest.first_line);
        let mut pieces: Vec<Option<Result<Piece>>> = (0..BATCH_BYTES / blocks::BLOCK_BYTES).map(|_| None).collect();
        let mut size = 0;
        // Other threads work on each block while this one reads the next.
        rayon::in_place_scope(|scope| {
            for piece in &mut pieces {
                match self.blocks.next() {
                    Ok(Some(block)) => {
                        size += block.text.len();
                        let read = move || Ok(Piece::new(Rows::read(&block, dialect, header)?, header.names.len()));
                        scope.spawn(move |_| *piece = Some(read()));
                    }
                    Ok(None) => break,
                    Err(error) => return *piece = Some(Err(naming(self.path.as_deref(), error))),
                }
                if size >= BATCH_BYTES {
                    break;
                }
            }
        });
        self.n_bytes += size as u64;
        if self.n_bytes > self.max_unpacked {
            let problem = "the file unpacks to over 200 times its size, which is the limit: unpack it first";
            return Err(Error::Layout { problem });
        }
        let pieces = pieces.into_iter().flatten().collect::<Result<Vec<Piece>>>()?;
        self.blank_bytes = if pieces.iter().all(|piece| piece.lines.is_empty()) { self.blank_bytes + size } else { 0 };
        if self.blank_bytes > blocks::MAX_ROW_BYTES {
            return Err(blocks::too_long(first_line));
        }
        Ok((size > 0).then_some(pieces))
    }
}

fn naming(path: Option<&Path>, error: Error) -> Error {
    match (path, error) {
        (Some(path), Error::Read(cause)) => Error::file("read", path)(cause),
        (_, other) => other,
    }
}
