//! Brokers that speak the Kafka protocol: librdkafka's own cluster, and nisshi for the full tests.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{DefaultProducerContext, FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Offset, TopicPartitionList};
use tempfile::TempDir;

use crate::server::wait_for;

pub const TOPIC: &str = "pawl-events";
pub const PARTITIONS: i32 = 6;
const TIMEOUT: Duration = Duration::from_secs(120);

pub trait Broker {
    fn address(&self) -> String;
    fn go_down(&mut self);
    fn come_back(&mut self);

    /// The `[kafka]` section for it. A rebalance can take a whole session timeout, so that is short.
    fn section(&self) -> String {
        format!("[kafka]\nbrokers = \"{}\"\nsession_timeout_seconds = 6\n", self.address())
    }

    fn client(&self) -> ClientConfig {
        ClientConfig::new().set("bootstrap.servers", self.address()).clone()
    }

    /// Sends records to [`TOPIC`], a partition at a time in turn, and gives the partition and offset of each.
    fn produce(&self, payloads: &[Vec<u8>]) -> Vec<(i32, i64)> {
        let records = (0..)
            .zip(payloads)
            .map(|(i, payload)| FutureRecord::to(TOPIC).partition(i % PARTITIONS).payload(&payload[..]));
        send(self.client().set("compression.type", "zstd"), records)
    }

    /// How many records of [`TOPIC`] Pawl's group has committed.
    fn committed(&self) -> i64 {
        let asker: BaseConsumer = self.client().set("group.id", "pawl").create().unwrap();
        let mut partitions = TopicPartitionList::new();
        partitions.add_partition_range(TOPIC, 0, PARTITIONS - 1);
        let committed = asker.committed_offsets(partitions, TIMEOUT).unwrap();
        committed
            .elements()
            .iter()
            .map(|one| if let Offset::Offset(next) = one.offset() { next } else { 0 })
            .sum()
    }
}

/// Gives the partition and offset of each record, in their order.
pub fn send<'a>(
    config: &ClientConfig,
    records: impl IntoIterator<Item = FutureRecord<'a, [u8], [u8]>>,
) -> Vec<(i32, i64)> {
    let producer: FutureProducer = config.create().unwrap();
    let sent: Vec<_> =
        records.into_iter().map(|record| producer.send_result(record).map_err(|e| e.0).unwrap()).collect();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let delivered =
        sent.into_iter().map(|delivery| runtime.block_on(delivery).unwrap().map_err(|e| e.0).unwrap());
    delivered.map(|delivery| (delivery.partition, delivery.offset)).collect()
}

pub struct Mock(pub MockCluster<'static, DefaultProducerContext>);

impl Mock {
    pub fn start() -> Self {
        let cluster = MockCluster::new(1).unwrap();
        cluster.create_topic(TOPIC, PARTITIONS, 1).unwrap();
        Self(cluster)
    }
}

impl Broker for Mock {
    fn address(&self) -> String {
        self.0.bootstrap_servers()
    }

    /// Falls silent. It cannot close its port and open it again, since child processes inherit the socket.
    fn go_down(&mut self) {
        self.0.broker_round_trip_time(1, Duration::from_secs(600)).unwrap();
    }

    fn come_back(&mut self) {
        self.0.broker_round_trip_time(1, Duration::ZERO).unwrap();
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Keeps its data on disk, so it can be killed and started again.
pub struct Nisshi {
    pub folder: TempDir,
    /// Used from its next start.
    pub options: Vec<&'static str>,
    /// The port that it sends clients to from its next start, if that is a proxy's.
    pub proxy_port: Option<u16>,
    port: u16,
    process: Option<Child>,
}

impl Nisshi {
    pub fn start() -> Self {
        let folder = TempDir::new().unwrap();
        let mut broker =
            Self { folder, options: Vec::new(), proxy_port: None, port: free_port(), process: None };
        broker.come_back();
        broker.administer(&["topic", "create", TOPIC, "--partitions", &PARTITIONS.to_string()]);
        broker
    }

    pub fn administer(&self, args: &[&str]) {
        let output = self.command().args(args).args(["--broker", &self.url()]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn url(&self) -> String {
        format!("tcp://{}", self.address())
    }

    fn command(&self) -> Command {
        let mut command = Command::new("nisshi");
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }
}

impl Broker for Nisshi {
    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    fn go_down(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }

    fn come_back(&mut self) {
        let mut command = self.command();
        command.args(["broker", "--silent", "--storage-engine", "sqlite://broker.db"]).args(&self.options);
        let advertised = format!("tcp://127.0.0.1:{}", self.proxy_port.unwrap_or(self.port));
        command.args(["--listener-url", &self.url(), "--advertised-listener-url", &advertised]);
        let started = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        self.process = Some(started.expect("nisshi is installed by `scripts/test --full`"));
        wait_for("nisshi to listen", || TcpStream::connect(self.address()).ok());
    }
}

impl Drop for Nisshi {
    fn drop(&mut self) {
        self.go_down();
    }
}
