//! The `[kafka]` section, and the librdkafka configuration that it becomes.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Error;

/// Where `pawl serve` reads events from.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// `host:port`, or several with commas between. Without it no consumer runs.
    pub brokers: Option<String>,
    /// The topics that carry events. A name that begins with `^` is a pattern.
    pub topics: Vec<String>,
    /// The consumer group. Workers that share a database must share it.
    pub group: String,
    /// How long a dead worker keeps its partitions.
    pub session_timeout_seconds: u32,
    /// The consumer stops when more than this share of its last 1,000 records (at least 100) were rejected.
    pub max_rejected_share: f64,
    /// Whether to use TLS. By default it is on when SASL or a certificate is set, so no password travels in the clear.
    pub tls: Option<bool>,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub tls_ca: Option<PathBuf>,
    /// A PEM file of the client's certificate, for mutual TLS.
    pub tls_certificate: Option<PathBuf>,
    /// A PEM file of that certificate's private key.
    pub tls_key: Option<PathBuf>,
    /// The password of that key, if it has one.
    pub tls_key_password: Option<String>,
    /// The SASL mechanism: `PLAIN`, `SCRAM-SHA-256`, `SCRAM-SHA-512` or `OAUTHBEARER`.
    pub sasl: Option<String>,
    /// The SASL user, or the OAuth client id.
    pub username: Option<String>,
    /// The SASL password, or the OAuth client secret.
    pub password: Option<String>,
    /// For `OAUTHBEARER`: the endpoint that issues tokens for client credentials.
    pub oauth_token_url: Option<String>,
    /// The scope to ask that endpoint for.
    pub oauth_scope: Option<String>,
    /// For `OAUTHBEARER`, in place of an endpoint: a file that something else keeps a fresh token in.
    pub oauth_token_path: Option<PathBuf>,
    /// Further librdkafka properties, with their names in quotes. Those that govern offsets are refused.
    pub client: BTreeMap<String, Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            brokers: None,
            topics: vec!["pawl-events".into()],
            group: "pawl".into(),
            session_timeout_seconds: 45,
            max_rejected_share: 0.5,
            tls: None,
            tls_ca: None,
            tls_certificate: None,
            tls_key: None,
            tls_key_password: None,
            sasl: None,
            username: None,
            password: None,
            oauth_token_url: None,
            oauth_scope: None,
            oauth_token_path: None,
            client: BTreeMap::new(),
        }
    }
}

const TUNING: [(&str, &str); 6] = [
    ("client.id", "pawl"),
    ("group.protocol", "classic"),
    ("queued.max.messages.kbytes", "32768"),
    ("statistics.interval.ms", "5000"),
    // The defaults leave the consumer idle for a second whenever its queue has been full,
    // and for five minutes when it starts before its topic exists.
    ("fetch.queue.backoff.ms", "10"),
    ("topic.metadata.refresh.interval.ms", "10000"),
];

/// What "nothing is lost" rests on.
const OFFSET_RULES: [(&str, &str); 5] = [
    ("enable.auto.offset.store", "false"),
    ("enable.auto.commit", "true"),
    ("auto.offset.reset", "earliest"),
    ("isolation.level", "read_committed"),
    ("enable.partition.eof", "false"),
];

impl Settings {
    pub(super) fn client_config(&self) -> Result<ClientConfig, Error> {
        let brokers = self.brokers.as_deref().ok_or_else(|| Error::setting("brokers", "is not set"))?;
        if self.topics.is_empty() {
            return Err(Error::setting("topics", "names no topic"));
        }
        if !(0.0..=1.0).contains(&self.max_rejected_share) {
            return Err(Error::setting("max_rejected_share", "expected a share from 0 to 1"));
        }
        let mut config = ClientConfig::new();
        config
            .set_log_level(RDKafkaLogLevel::Warning)
            .set("bootstrap.servers", brokers)
            .set("group.id", &self.group);
        config.extend(TUNING.into_iter().chain(OFFSET_RULES).map(|(key, value)| (key.into(), value.into())));
        // Under the newer protocol the broker decides these, and the client refuses them.
        if self.client.get("group.protocol").is_none_or(|protocol| protocol == "classic") {
            let session_ms = u64::from(self.session_timeout_seconds) * 1000;
            config.set("partition.assignment.strategy", "cooperative-sticky");
            config.set("session.timeout.ms", session_ms.to_string());
            config.set("heartbeat.interval.ms", (session_ms / 6).min(3000).to_string());
        }
        self.secure(&mut config)?;
        for (key, value) in &self.client {
            let place = || format!("client.\"{key}\"");
            if is_reserved(key) {
                return Err(Error::setting(
                    place(),
                    "cannot be changed, since Pawl's promise to lose no event rests on it",
                ));
            }
            match value {
                Value::String(text) => config.set(key, text),
                Value::Number(_) | Value::Bool(_) => config.set(key, value.to_string()),
                _ => {
                    return Err(Error::setting(
                        place(),
                        "expected a plain value; put a name with dots in quotes",
                    ));
                }
            };
        }
        Ok(config)
    }

    fn secure(&self, config: &mut ClientConfig) -> Result<(), Error> {
        let has_certificates = self.tls_ca.is_some() || self.tls_certificate.is_some();
        let protocol =
            match (self.sasl.is_some(), self.tls.unwrap_or(self.sasl.is_some() || has_certificates)) {
                (false, false) => "plaintext",
                (false, true) => "ssl",
                (true, false) => "sasl_plaintext",
                (true, true) => "sasl_ssl",
            };
        let mechanism = self.sasl.as_deref().map(str::to_uppercase);
        let has_credentials = self.username.is_some() && self.password.is_some();
        let fault = match mechanism.as_deref() {
            None => self.username.is_some().then_some("must name a mechanism when `kafka.username` is set"),
            Some("PLAIN" | "SCRAM-SHA-256" | "SCRAM-SHA-512") => {
                (!has_credentials).then_some("needs `kafka.username` and `kafka.password`")
            }
            Some("OAUTHBEARER") => (self.oauth_token_path.is_none()
                && !(has_credentials && self.oauth_token_url.is_some()))
            .then_some(
                "needs `kafka.oauth_token_path`, or `kafka.oauth_token_url` with a username and password",
            ),
            Some(_) => Some("expected PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER"),
        };
        if let Some(fault) = fault {
            return Err(Error::setting("sasl", fault));
        }
        let path = |path: &Option<PathBuf>| path.as_ref().map(|path| path.display().to_string());
        let is_oauth = mechanism.as_deref() == Some("OAUTHBEARER");
        let properties = [
            ("security.protocol", Some(protocol.into())),
            ("ssl.ca.location", path(&self.tls_ca)),
            ("ssl.certificate.location", path(&self.tls_certificate)),
            ("ssl.key.location", path(&self.tls_key)),
            ("ssl.key.password", self.tls_key_password.clone()),
            ("sasl.mechanism", mechanism),
            ("sasl.username", self.username.clone().filter(|_| !is_oauth)),
            ("sasl.password", self.password.clone().filter(|_| !is_oauth)),
        ];
        config.extend(properties.into_iter().filter_map(|(key, value)| Some((key.into(), value?))));
        Ok(())
    }
}

/// librdkafka takes several spellings of each, and any of them with `topic.` in front.
fn is_reserved(key: &str) -> bool {
    let key = key.trim_start_matches("topic.");
    key.contains("offset")
        || ["auto.commit.enable", "group.id", "test.mock.num.brokers"].contains(&key)
        || OFFSET_RULES.iter().any(|(rule, _)| *rule == key)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn config(mut settings: Value) -> Result<ClientConfig, String> {
        settings["brokers"] = "localhost:9092".into();
        let config = serde_json::from_value::<Settings>(settings).unwrap().client_config();
        config
            .and_then(|config| Ok(config.create_native_config().map(|_| config)?))
            .map_err(|error| error.to_string())
    }

    #[test]
    fn the_pass_through_cannot_break_the_offset_rules() {
        for key in [
            "enable.auto.offset.store",
            "topic.auto.offset.reset",
            "auto.commit.enable",
            "enable.auto.commit",
            "group.id",
            "isolation.level",
        ] {
            assert!(
                config(json!({"client": {key: "false"}})).unwrap_err().contains("cannot be changed"),
                "{key}"
            );
        }
        let tuned =
            config(json!({"client": {"fetch.max.bytes": 2_000_000, "group.protocol": "consumer"}})).unwrap();
        assert_eq!((tuned.get("fetch.max.bytes"), tuned.get("session.timeout.ms")), (Some("2000000"), None));
    }

    #[test]
    fn a_password_is_sent_over_tls_unless_that_is_turned_off() {
        let protocol = |settings| config(settings).unwrap().get("security.protocol").unwrap().to_owned();
        assert_eq!(protocol(json!({})), "plaintext");
        assert_eq!(protocol(json!({"tls_ca": "ca.pem"})), "ssl");
        assert_eq!(protocol(json!({"sasl": "plain", "username": "u", "password": "p"})), "sasl_ssl");
        assert_eq!(
            protocol(json!({"sasl": "PLAIN", "username": "u", "password": "p", "tls": false})),
            "sasl_plaintext"
        );
        assert!(config(json!({"username": "u", "password": "p"})).unwrap_err().starts_with("`kafka.sasl`"));
    }

    #[test]
    fn a_wrong_property_is_named_and_not_quoted() {
        for key in ["sasl.pasword", "security.protocol"] {
            let error = config(json!({"client": {key: "hunter2"}})).unwrap_err();
            assert!(error.contains(key) && !error.contains("hunter2"), "{error}");
        }
    }
}
