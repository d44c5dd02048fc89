//! Approved tasks as a folder that stands alone.
//!
//! The same tasks always give the same bytes, so a folder can live in git. Every harness gets the same task files,
//! and a little code that calls `pawl` on them.

mod harnesses;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use pawl_ingest::{files, json};
use pawl_schemas::run::Harness;
use pawl_schemas::task::{FORMAT, Split, Suite, Task};
use serde::{Deserialize, Serialize};

use crate::catalogue::Catalogue;

const MANIFEST: &str = "manifest.json";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("{} is not an exported folder, since it has no {MANIFEST}; `pawl export` makes one", .0.display())]
    NotAnExport(PathBuf),
    #[error("{} holds other files; export to a new folder, or to one that was exported before", .0.display())]
    Occupied(PathBuf),
}

impl Error {
    fn at(path: &Path, cause: impl ToString) -> Self {
        Self::File { path: path.into(), cause: cause.to_string() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of the task format.
    pub format: u32,
    /// A hash of the tasks, which is the same for every harness.
    pub version: String,
    pub harness: Harness,
    pub tasks: BTreeMap<String, Entry>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub version: i64,
    pub suite: Suite,
    pub split: Split,
    pub request_type: Option<String>,
}

/// An export that is ready to write.
pub struct Export {
    pub manifest: Manifest,
    files: BTreeMap<String, String>,
}

impl Export {
    pub fn new(catalogue: &Catalogue, harness: Harness) -> Self {
        let (mut files, mut tasks) = (BTreeMap::<_, String>::new(), BTreeMap::new());
        let mut hash = blake3::Hasher::new();
        for task in &catalogue.tasks {
            let line = serde_json::to_string(task).expect("a task has string keys") + "\n";
            hash.update(line.as_bytes());
            files.entry(task_file(task.suite, task.split)).or_default().push_str(&line);
            let request_type = catalogue.request_types.get(&task.id).cloned();
            let entry = Entry { version: task.version, suite: task.suite, split: task.split, request_type };
            tasks.insert(task.id.clone(), entry);
        }
        let manifest =
            Manifest { format: FORMAT, version: hash.finalize().to_hex()[..12].into(), harness, tasks };
        files.extend(harnesses::files(&manifest).into_iter().map(|(name, text)| (name.into(), text)));
        Self { manifest, files }
    }

    /// Refuses a folder in which writing could destroy someone's files.
    pub fn check(&self, folder: &Path) -> Result<(), Error> {
        self.files_to_replace(folder).map(drop)
    }

    /// Replaces an earlier export in `folder`, and leaves other files there alone.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let write = |name: &str, text: &str| {
            let path = folder.join(name);
            let made = fs::create_dir_all(path.parent().unwrap_or(folder));
            made.and_then(|()| fs::write(&path, text)).map_err(|cause| Error::at(&path, cause))
        };
        for name in self.files_to_replace(folder)?.iter().filter(|name| !self.files.contains_key(*name)) {
            let path = folder.join(name);
            fs::remove_file(&path).map_err(|cause| Error::at(&path, cause))?;
        }
        // First, so that an export that is cut short can be repeated. Reading checks the files against it.
        write(MANIFEST, &pretty(&self.manifest))?;
        self.files.iter().try_for_each(|(name, text)| write(name, text))
    }

    fn files_to_replace(&self, folder: &Path) -> Result<BTreeSet<String>, Error> {
        let mut earlier: BTreeSet<String> = match Manifest::read(folder) {
            Ok(manifest) => {
                let code = harnesses::files(&manifest).into_iter().map(|(name, _)| name.into());
                manifest.task_files().into_iter().chain(code).collect()
            }
            Err(Error::NotAnExport(_)) => {
                let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
                if entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
                    return Err(Error::Occupied(folder.into()));
                }
                BTreeSet::new()
            }
            Err(error) => return Err(error),
        };
        earlier.retain(|name| folder.join(name).exists());
        match self.files.keys().find(|name| !earlier.contains(*name) && folder.join(name).exists()) {
            Some(name) => {
                Err(Error::at(&folder.join(name), "the export would replace this file, which is not its own"))
            }
            None => Ok(earlier),
        }
    }
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(MANIFEST);
        let text = match File::open(&path).and_then(|file| io::read_to_string(files::text(file))) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return Err(Error::NotAnExport(folder.into()));
            }
            text => text.map_err(|cause| Error::at(&path, cause))?,
        };
        let manifest: Self = json::parse(text.as_bytes()).map_err(|cause| Error::at(&path, cause))?;
        if manifest.format > FORMAT {
            return Err(Error::at(
                &path,
                format!("its format is {}, which needs a newer Pawl", manifest.format),
            ));
        }
        Ok(manifest)
    }

    fn task_files(&self) -> BTreeSet<String> {
        self.tasks.values().map(|entry| task_file(entry.suite, entry.split)).collect()
    }
}

/// Every task of an exported folder.
pub fn read(folder: &Path) -> Result<Catalogue, Error> {
    read_listed(folder, Manifest::read(folder)?)
}

/// Those of `ids` that the folder has. A harness asks for one task at each step, so the others are not parsed.
pub fn read_some(folder: &Path, ids: &BTreeSet<&str>) -> Result<Catalogue, Error> {
    let mut manifest = Manifest::read(folder)?;
    manifest.tasks.retain(|id, _| ids.contains(id.as_str()));
    read_listed(folder, manifest)
}

fn read_listed(folder: &Path, manifest: Manifest) -> Result<Catalogue, Error> {
    let mut found = BTreeMap::new();
    for path in manifest.task_files().iter().map(|name| folder.join(name)) {
        let file = File::open(&path).map_err(|cause| Error::at(&path, cause))?;
        for (number, line) in (1..).zip(BufReader::new(files::text(file)).split(b'\n')) {
            let line = line.map_err(|cause| Error::at(&path, cause))?;
            let is_wanted = leading_id(&line).is_none_or(|id| manifest.tasks.contains_key(id));
            if is_wanted && !line.trim_ascii().is_empty() {
                let task: Task = json::parse(&line)
                    .map_err(|cause| Error::at(&path, format!("line {number}: {cause}")))?;
                found.insert((task.id.clone(), task.version), task);
            }
        }
    }
    let mut catalogue = Catalogue::default();
    for (id, entry) in manifest.tasks {
        let lacking = || {
            let cause = format!("version {} of task {id} is missing; export again", entry.version);
            Error::at(&folder.join(task_file(entry.suite, entry.split)), cause)
        };
        catalogue.tasks.push(found.remove(&(id.clone(), entry.version)).ok_or_else(lacking)?);
        catalogue.request_types.extend(entry.request_type.map(|name| (id, name)));
    }
    Ok(catalogue)
}

/// The id of a task whose line is as Pawl wrote it.
fn leading_id(line: &[u8]) -> Option<&str> {
    let mut pieces = line.strip_prefix(br#"{"format":"#)?.split(|&byte| byte == b'"').skip(1);
    let (key, id) = (pieces.next()?, pieces.nth(1)?);
    str::from_utf8(id).ok().filter(|_| key == b"id")
}

fn task_file(suite: Suite, split: Split) -> String {
    format!("tasks/{suite}.{split}.jsonl")
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("exported types have string keys") + "\n"
}
