//! Keeps every case embedded and typed. Any number of workers may share a database.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::Utc;
use pawl_models::embedding::{Embedder, ModelFiles, Settings};
use pawl_models::language::Client;
use pawl_store::Store;
use pawl_store::leases::Lease;
use tokio::sync::OnceCell;

use super::analysis::analyse;
use super::assignment::assign_waiting;
use super::publishing::{is_due, publish};
use super::{Error, compute};

/// Whole transcripts are in memory a batch at a time.
const BATCH: usize = 256;
/// So that a backlog gets types as it goes, and a server that is told to stop need not finish it.
const BATCHES_PER_REFRESH: usize = 32;
const CLAIM_TERM: Duration = Duration::from_secs(120);
/// Outliving it does no harm: of two versions made from the same one, only the first is published.
const LEASE_TERM: Duration = Duration::from_secs(15);
const LEASE_POLL: Duration = Duration::from_millis(100);

/// What one call did.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Progress {
    pub analysed: usize,
    /// Versions of request types, over all agents.
    pub published: usize,
}

/// Keep one for the life of the process: it loads the model when a case first needs it, and holds on to it.
pub struct Worker {
    store: Store,
    settings: Settings,
    model: OnceCell<Arc<Model>>,
    namer: Option<Client>,
}

struct Model {
    files: ModelFiles,
    embedder: Mutex<Option<Arc<Embedder>>>,
}

impl Worker {
    pub fn new(store: Store, settings: Settings) -> Self {
        Self { store, settings, model: OnceCell::new(), namer: None }
    }

    /// With a client, the language model names the types that this worker publishes.
    pub fn with_language_model(self, namer: Option<Client>) -> Self {
        Self { namer, ..self }
    }

    /// Does a bounded share of the waiting work, leaving to other workers what they have begun. With nothing
    /// to do it costs a few indexed reads. Call it again at once while it analyses anything.
    pub async fn refresh(&self) -> Result<Progress, Error> {
        self.work(false, &mut |_| ()).await
    }

    /// Returns when every case that was stored before the call is embedded and typed, and the types take
    /// account of them all, whatever other workers are doing.
    pub async fn catch_up(&self) -> Result<Progress, Error> {
        self.catch_up_with(|_| ()).await
    }

    /// The same, calling `on_batch` with the number of cases analysed so far.
    pub async fn catch_up_with(&self, mut on_batch: impl FnMut(usize) + Send) -> Result<Progress, Error> {
        self.work(true, &mut on_batch).await
    }

    async fn work(&self, finish: bool, on_batch: &mut (dyn FnMut(usize) + Send)) -> Result<Progress, Error> {
        let (started, mut progress) = (Utc::now(), Progress::default());
        let agents = self.store.agents_to_type().await?;
        if agents.is_empty() {
            return Ok(progress);
        }
        let model = self.model.get_or_try_init(|| self.adopt_model()).await?;
        self.check_model(model).await?;

        let (analysed, on_batch) = (AtomicUsize::new(0), Mutex::new(on_batch));
        let count = |batch: usize| {
            let mut on_batch = on_batch.lock().unwrap_or_else(PoisonError::into_inner);
            on_batch(analysed.fetch_add(batch, Ordering::Relaxed) + batch);
        };
        let claim_batches = || async {
            for _ in 0..if finish { usize::MAX } else { BATCHES_PER_REFRESH / 2 } {
                // Looking first keeps an idle worker from writing.
                if self.store.unanalysed_ids(started, 1).await?.is_empty() {
                    break;
                }
                match self.store.claim_unanalysed(started, BATCH, CLAIM_TERM).await? {
                    ids if ids.is_empty() => break,
                    ids => count(self.analyse_batch(model, ids).await?),
                }
            }
            Ok::<(), Error>(())
        };
        // Two at a time, so that the model has one batch to work on while the other is read or written.
        let (first, second) = tokio::join!(claim_batches(), claim_batches());
        first.and(second)?;
        // Redoing another worker's last batches is quicker than finding out whether it is still alive.
        while finish
            && let ids = self.store.unanalysed_ids(started, BATCH).await?
            && !ids.is_empty()
        {
            count(self.analyse_batch(model, ids).await?);
        }
        progress.analysed = analysed.into_inner();

        for agent in agents {
            progress.published += usize::from(self.type_cases(&agent, model, finish).await?);
        }
        Ok(progress)
    }

    /// Only once: workers that disagree on the model must not take turns to embed everything again.
    async fn adopt_model(&self) -> Result<Arc<Model>, Error> {
        let settings = self.settings.clone();
        let files = compute(move || ModelFiles::find(&settings)).await?;
        let model = Arc::new(Model { files, embedder: Mutex::default() });
        if self.store.embedding_model().await?.as_deref() != Some(model.files.id()) {
            // A model that cannot be run must not displace the vectors of one that can.
            let shared = model.clone();
            compute(move || shared.embedder().map(drop)).await?;
            self.store.adopt_embedding_model(model.files.id()).await?;
        }
        Ok(model)
    }

    async fn check_model(&self, model: &Model) -> Result<(), Error> {
        let is_current = self.store.embedding_model().await?.as_deref() == Some(model.files.id());
        if is_current { Ok(()) } else { Err(Error::ModelReplaced) }
    }

    /// Gives how many of the cases it saved.
    async fn analyse_batch(&self, model: &Arc<Model>, ids: Vec<String>) -> Result<usize, Error> {
        self.check_model(model).await?;
        let (cases, shared) = (self.store.unanalysed(ids, model.files.id()).await?, model.clone());
        let analyses = compute(move || analyse(cases, || shared.embedder())).await?;
        Ok(self.store.save_analyses(model.files.id(), analyses).await?)
    }

    /// Gives whether it published a version.
    async fn type_cases(&self, agent: &str, model: &Model, finish: bool) -> Result<bool, Error> {
        let (store, model_id) = (&self.store, model.files.id());
        loop {
            let mut freshness = store.catalogue_freshness(agent).await?;
            let mut new_labels = false;
            if freshness.model == model_id && freshness.untyped + freshness.to_reassign > 0 {
                new_labels = assign_waiting(store, agent).await?;
                freshness = store.catalogue_freshness(agent).await?;
            }
            if !new_labels && !is_due(&freshness, model_id, finish) {
                return Ok(false);
            }
            self.check_model(model).await?;
            if freshness.model != model_id && store.has_vectors_not_of(agent, model_id).await? {
                return Ok(false);
            }

            if let Some(lease) = store.take_lease(&format!("request types of {agent}"), LEASE_TERM).await? {
                let publishing = publish(store, agent, model_id, freshness.version, self.namer.as_ref());
                let published = self.renewing(&lease, publishing).await;
                store.release_lease(lease).await?;
                if published? {
                    assign_waiting(store, agent).await?;
                    return Ok(true);
                }
            } else if finish {
                tokio::time::sleep(LEASE_POLL).await;
            } else {
                return Ok(false);
            }
        }
    }

    /// Keeps `lease` for as long as `work` takes, which with a language model can be minutes.
    async fn renewing<T>(&self, lease: &Lease, work: impl Future<Output = T>) -> T {
        let (finished, mut stop) = tokio::sync::oneshot::channel::<()>();
        let renew = async {
            while tokio::time::timeout(LEASE_TERM / 3, &mut stop).await.is_err() {
                if let Err(error) = self.store.renew_lease(lease, LEASE_TERM).await {
                    tracing::warn!(%error, "cannot renew the lease on request types");
                }
            }
        };
        let work = async {
            let result = work.await;
            drop(finished);
            result
        };
        tokio::join!(work, renew).0
    }
}

impl Model {
    fn embedder(&self) -> Result<Arc<Embedder>, pawl_models::embedding::Error> {
        let mut loaded = self.embedder.lock().unwrap_or_else(PoisonError::into_inner);
        match &*loaded {
            Some(embedder) => Ok(embedder.clone()),
            None => Ok(loaded.insert(Arc::new(Embedder::open(&self.files)?)).clone()),
        }
    }
}
