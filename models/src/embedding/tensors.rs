//! Reads parts of a safetensors file on demand.
//!
//! Four fifths of the default model is its table of word embeddings, of which a run needs a few rows. Rows are
//! read as they are needed, which leaves the caching to the operating system.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::Error;

pub(super) struct Tensors {
    path: PathBuf,
    file: Mutex<File>,
    metadata: Metadata,
    data_start: u64,
}

/// A tensor of the file, seen as rows.
pub(super) struct Table {
    info: TensorInfo,
    width: usize,
}

impl Tensors {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let open = || {
            let mut file = File::open(path)?;
            let size = file.metadata()?.len();
            let mut length = [0; 8];
            file.read_exact(&mut length)?;
            let header_size = u64::from_le_bytes(length);
            if header_size > size {
                return Err(io::Error::other("it is not a safetensors file (is it a Git LFS pointer?)"));
            }
            let metadata: Metadata = serde_json::from_reader(io::BufReader::new((&file).take(header_size)))?;
            let data_start = 8 + header_size;
            if size.checked_sub(data_start) != Some(metadata.data_len() as u64) {
                return Err(io::Error::other("it is incomplete; delete its folder and fetch it again"));
            }
            Ok(Self { path: path.into(), file: Mutex::new(file), metadata, data_start })
        };
        open().map_err(|cause| Error::file(path, cause))
    }

    /// Hashes the middle of every tensor. Training changes a tensor throughout, and this takes a millisecond.
    pub fn fingerprint(&self, hasher: &mut blake3::Hasher) -> Result<(), Error> {
        let mut tensors: Vec<_> = self.metadata.tensors().into_iter().collect();
        tensors.sort_by(|a, b| a.0.cmp(&b.0));
        for (name, TensorInfo { data_offsets: (start, end), .. }) in tensors {
            let middle = start.midpoint(*end);
            hasher.update(name.as_bytes()).update(&self.bytes(middle..(middle + 4096).min(*end))?);
        }
        Ok(())
    }

    /// The tensor `name`, whose rows must be `width` long.
    pub fn table(&self, name: &str, width: usize) -> Result<Table, Error> {
        let found =
            ["", "bert.", "roberta."].iter().find_map(|head| self.metadata.info(&format!("{head}{name}")));
        let info = found.ok_or_else(|| self.error(format!("it has no tensor {name}")))?;
        if info.shape.last() != Some(&width) {
            return Err(self.error(format!("{name} has the shape {:?}, unlike config.json", info.shape)));
        }
        Ok(Table { info: info.clone(), width })
    }

    /// The first `rows` rows of the tensor `name`.
    pub fn read(&self, name: &str, rows: usize, width: usize) -> Result<Vec<f32>, Error> {
        let mut values = Vec::new();
        self.append_rows(&self.table(name, width)?, 0..rows, &mut values)?;
        Ok(values)
    }

    pub fn append_rows(&self, table: &Table, rows: Range<usize>, out: &mut Vec<f32>) -> Result<(), Error> {
        let TensorInfo { dtype, data_offsets: (start, end), .. } = table.info;
        let row_bytes = table.width * dtype.bitsize() / 8;
        if rows.end.saturating_mul(row_bytes) > end - start {
            return Err(self.error("a tensor is smaller than config.json or tokenizer.json says"));
        }
        let bytes = self.bytes(start + rows.start * row_bytes..start + rows.end * row_bytes)?;
        let halves = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair));
        match dtype {
            Dtype::F32 => out.extend(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four))),
            Dtype::F16 => out.extend(halves.map(|bits| rten_simd::f16::from_bits(bits).to_f32())),
            Dtype::BF16 => out.extend(halves.map(|bits| f32::from_bits(u32::from(bits) << 16))),
            other => {
                return Err(self.error(format!("its weights are {other:?}; Pawl reads F32, F16 and BF16")));
            }
        }
        Ok(())
    }

    fn bytes(&self, range: Range<usize>) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; range.len()];
        let mut file = self.file.lock().expect("reading cannot panic");
        file.seek(SeekFrom::Start(self.data_start + range.start as u64))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(|cause| self.error(cause))?;
        Ok(bytes)
    }

    pub fn error(&self, cause: impl ToString) -> Error {
        Error::file(&self.path, cause)
    }
}
