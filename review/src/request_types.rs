//! People's changes to request types: rename, merge and split.
//!
//! Each publishes a new version at once and marks its types as edited, which later versions respect.

use pawl_drift::request_types::{
    Part, assign_waiting, distinct_name, key_phrase_names, parts_by_label, parts_like, parts_of,
};
use pawl_schemas::request_type::NameSource;
use pawl_store::Store;
use pawl_store::audit::{Act, Deed};
use pawl_store::request_types::{Catalogue, Entry, Members, Publication, Scope};

pub const MAX_NAME_CHARS: usize = 120;
pub const MAX_PARTS: usize = 20;
/// How many of a type's cases decide where it is split.
const SPLIT_SAMPLE: usize = 4000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] pawl_store::Error),
    #[error(transparent)]
    Typing(#[from] pawl_drift::request_types::Error),
    #[error("there is no request type {0}")]
    NoSuchType(String),
    #[error("a name is one line of 1 to {MAX_NAME_CHARS} characters")]
    BadName,
    #[error("{0} has that name already; merge the two, or choose another name")]
    NameTaken(String),
    #[error("{0} and {1} belong to different agents, which are analysed apart")]
    DifferentAgents(String, String),
    #[error("name at least two different types to merge")]
    NothingToMerge,
    #[error("{0} holds the cases that have no type of their own, so it cannot be merged or split")]
    BuiltIn(String),
    #[error("a type is split into 2 to {MAX_PARTS} parts")]
    PartCount,
    #[error("case {case} is not an analysed case of {type_id}")]
    NotItsCase { case: String, type_id: String },
    #[error("the producer's `request_type` decides the cases of {0}; send finer labels to split it")]
    Labelled(String),
    #[error("the requests of {0} are too few or too much alike to split it that way")]
    Indivisible(String),
    #[error("the types are being carried over to a new embedding model; try again when that has finished")]
    ModelChanging,
}

/// How to split a type. One that was merged from several labels always comes apart into those labels.
#[derive(Debug, Clone)]
pub enum Split {
    /// Into this many parts, where its requests differ most.
    Into(usize),
    /// Into the rest, and the cases like these.
    Like(Vec<String>),
}

pub async fn rename(store: &Store, type_id: &str, name: &str, by: &str) -> Result<(), Error> {
    loop {
        let mut edit = Edit::of(store, type_id).await?;
        let place = edit.place;
        edit.name(place, name)?;
        if edit.publish(store, Deed::new(by, Act::RenamedType, type_id)).await? {
            return Ok(());
        }
    }
}

/// The cases of `others` go to `type_id`, which keeps its id, and its name unless one is given.
pub async fn merge(
    store: &Store,
    type_id: &str,
    others: &[String],
    name: Option<&str>,
    by: &str,
) -> Result<(), Error> {
    let mut others: Vec<_> = others.iter().filter(|other| *other != type_id).cloned().collect();
    others.sort();
    others.dedup();
    if others.is_empty() {
        return Err(Error::NothingToMerge);
    }
    loop {
        let mut edit = Edit::of(store, type_id).await?;
        let mut kept = edit.alike(edit.place)?.clone();
        for other in &others {
            let Some(place) = edit.place_of(other) else {
                Edit::of(store, other).await?;
                return Err(Error::DifferentAgents(type_id.into(), other.clone()));
            };
            let Entry { labels, prototypes, examples, .. } = edit.alike(place)?.clone();
            kept.labels.extend(labels);
            kept.prototypes.extend(prototypes);
            kept.examples.extend(examples.into_iter().take(1));
            edit.types().remove(place);
            edit.publication.merged.push((other.clone(), type_id.into()));
        }
        let place = edit.place_of(type_id).expect("it was not removed");
        edit.types()[place] = Entry { edited: true, ..kept };
        name.map(|name| edit.name(place, name)).transpose()?;
        if edit.publish(store, Deed::new(by, Act::MergedTypes, type_id).with(others.join(", "))).await? {
            return Ok(());
        }
    }
}

/// Gives the ids of the parts. The first is `type_id` itself.
pub async fn split(store: &Store, type_id: &str, how: &Split, by: &str) -> Result<Vec<String>, Error> {
    loop {
        let mut edit = Edit::of(store, type_id).await?;
        let whole = edit.alike(edit.place)?.clone();
        let parts = divide(store, &edit, &whole, how).await?;
        let requests: Vec<_> =
            parts.iter().map(|part| (part.requests.iter().map(String::as_str).collect(), "")).collect();
        let names = key_phrase_names(&requests);
        let ids = [vec![whole.id.clone()], store.new_type_ids(parts.len() - 1).await?].concat();

        edit.publication.catalogue.types.remove(edit.place);
        for (index, (part, (id, phrases))) in parts.into_iter().zip(ids.iter().zip(names)).enumerate() {
            let label = whole.labels.get(index);
            let (name, named_by) = match label {
                _ if index == 0 && whole.named_by == NameSource::Person => {
                    (whole.name.clone(), NameSource::Person)
                }
                Some(label) => (label.clone(), NameSource::Producer),
                None => (phrases, NameSource::KeyPhrases),
            };
            let name = distinct_name(&name, |name| edit.named(name).is_some());
            edit.types().push(Entry {
                id: id.clone(),
                name,
                named_by,
                scope: Scope::Alike,
                labels: label.into_iter().cloned().collect(),
                edited: true,
                parents: vec![whole.id.clone()],
                prototypes: part.prototypes,
                examples: part.examples,
            });
        }
        edit.publication.split.push(whole.id);
        if edit.publish(store, Deed::new(by, Act::SplitType, type_id).with(ids.join(", "))).await? {
            return Ok(ids);
        }
    }
}

/// At least two parts.
async fn divide(store: &Store, edit: &Edit, whole: &Entry, how: &Split) -> Result<Vec<Part>, Error> {
    let (agent, Catalogue { model, centre, .. }) = (&edit.agent, &edit.publication.catalogue);
    let members = store.members(agent, model, Members::OfType(&whole.id), SPLIT_SAMPLE).await?;
    let parts = match how {
        _ if !whole.labels.is_empty() => parts_by_label(&members, centre, &whole.labels),
        Split::Into(count @ 2..=MAX_PARTS) => parts_of(&members, centre, *count),
        Split::Into(_) => return Err(Error::PartCount),
        Split::Like(ids) => {
            let mut chosen = store.members(agent, model, Members::Cases(ids), ids.len()).await?;
            chosen.retain(|member| member.type_id.as_ref() == Some(&whole.id));
            if let Some(case) = ids.iter().find(|id| chosen.iter().all(|member| member.case_id != **id)) {
                return Err(Error::NotItsCase { case: case.clone(), type_id: whole.id.clone() });
            }
            parts_like(&members, centre, &chosen)
        }
    };
    match parts.len() {
        2.. => Ok(parts),
        _ if whole.labels.is_empty() => Err(Error::Indivisible(whole.id.clone())),
        _ => Err(Error::Labelled(whole.id.clone())),
    }
}

/// The next version of the catalogue that holds the type at `place`.
struct Edit {
    agent: String,
    place: usize,
    publication: Publication,
}

impl Edit {
    async fn of(store: &Store, type_id: &str) -> Result<Self, Error> {
        for agent in store.agents_to_type().await? {
            let mut catalogue = store.catalogue(&agent).await?;
            let Some(place) = catalogue.types.iter().position(|entry| entry.id == type_id) else { continue };
            if store.embedding_model().await?.as_ref() != Some(&catalogue.model) {
                return Err(Error::ModelChanging);
            }
            // The last version's splits must be through before their record is dropped.
            assign_waiting(store, &agent).await?;
            catalogue.types.iter_mut().for_each(|entry| entry.parents.clear());
            return Ok(Self {
                agent,
                place,
                publication: Publication { catalogue, ..Publication::default() },
            });
        }
        Err(Error::NoSuchType(type_id.into()))
    }

    fn types(&mut self) -> &mut Vec<Entry> {
        &mut self.publication.catalogue.types
    }

    fn place_of(&self, type_id: &str) -> Option<usize> {
        self.publication.catalogue.types.iter().position(|entry| entry.id == type_id)
    }

    fn named(&self, name: &str) -> Option<&Entry> {
        self.publication.catalogue.types.iter().find(|entry| entry.name == name)
    }

    fn alike(&self, place: usize) -> Result<&Entry, Error> {
        let entry = &self.publication.catalogue.types[place];
        if entry.scope == Scope::Alike { Ok(entry) } else { Err(Error::BuiltIn(entry.id.clone())) }
    }

    fn name(&mut self, place: usize, name: &str) -> Result<(), Error> {
        let name = name.trim();
        if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
            return Err(Error::BadName);
        }
        let own_id = &self.publication.catalogue.types[place].id;
        if let Some(other) = self.named(name).filter(|other| other.id != *own_id) {
            return Err(Error::NameTaken(other.id.clone()));
        }
        let entry = &mut self.types()[place];
        (entry.name, entry.named_by, entry.edited) = (name.into(), NameSource::Person, true);
        Ok(())
    }

    /// False when another version came first, and the edit must be made again on that one.
    async fn publish(self, store: &Store, deed: Deed) -> Result<bool, Error> {
        let publication = Publication { deed: Some(deed), ..self.publication };
        let published = store.publish_catalogue(&self.agent, publication).await?;
        assign_waiting(store, &self.agent).await?;
        Ok(published)
    }
}
