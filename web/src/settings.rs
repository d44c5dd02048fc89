//! The `[web]` section of the configuration.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use ipnet::IpNet;
use pawl_store::accounts::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Debug, Clone, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The address to listen on. Put a proxy that speaks TLS in front of any other than loopback.
    pub listen: SocketAddr,
    /// Where browsers reach Pawl, such as `https://pawl.example.com`. Links use it, and with `https` the
    /// session cookie is never sent in the clear.
    #[schemars(with = "Option<String>")]
    pub public_url: Option<PublicUrl>,
    /// How long a sign-in lasts.
    pub session_hours: u16,
    /// The addresses or networks (`10.0.0.0/24`) of the proxies in front of Pawl. Only they are believed about
    /// `X-Forwarded-For` and `user_header`.
    #[schemars(with = "Vec<String>")]
    pub trusted_proxies: Vec<Network>,
    /// For single sign-on: the header in which a trusted proxy names the user, such as `X-Forwarded-Email`.
    pub user_header: Option<String>,
    /// The role of someone whom the proxy names for the first time.
    pub new_user_role: Role,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 7295).into(),
            public_url: None,
            session_hours: 12,
            trusted_proxies: Vec::new(),
            user_header: None,
            new_user_role: Role::Viewer,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("web.{0}")]
pub struct InvalidSettings(&'static str);

impl Settings {
    /// The start of every link to these pages, with no closing slash.
    pub fn base_url(&self) -> String {
        match &self.public_url {
            Some(url) => url.clone().into(),
            None if self.listen.ip().is_unspecified() => format!("http://localhost:{}", self.listen.port()),
            None => format!("http://{}", self.listen),
        }
    }

    pub(crate) fn trusts(&self, peer: IpAddr) -> bool {
        self.trusted_proxies.iter().any(|network| network.0.contains(&peer.to_canonical()))
    }

    pub(crate) fn check(&self) -> Result<(), InvalidSettings> {
        let header = self.user_header.as_deref();
        Err(InvalidSettings(if self.session_hours == 0 {
            "session_hours must be at least 1"
        } else if header.is_some_and(|name| axum::http::HeaderName::try_from(name).is_err()) {
            "user_header is not the name of an HTTP header"
        } else if header.is_some() && self.trusted_proxies.is_empty() {
            "user_header needs web.trusted_proxies, since anyone can send a header"
        } else if self.trusted_proxies.iter().any(|network| network.0.prefix_len() == 0) {
            "trusted_proxies must name the proxies, not every address"
        } else if self.new_user_role == Role::Ingest {
            "new_user_role must be viewer, reviewer or admin"
        } else {
            return Ok(());
        }))
    }
}

/// An origin: the pages link to one another from the root, so they cannot live under a path.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicUrl(Url);

impl PublicUrl {
    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(crate) fn host(&self) -> Option<&str> {
        self.0.host_str()
    }
}

impl TryFrom<String> for PublicUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && url.path() == "/");
        url.map(Self).ok_or("expected a URL with no path, such as https://pawl.example.com")
    }
}

impl From<PublicUrl> for String {
    fn from(url: PublicUrl) -> Self {
        url.0.origin().ascii_serialization()
    }
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Network(IpNet);

impl TryFrom<String> for Network {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network.map(Self).map_err(|_| "expected an IP address, or a network such as 10.0.0.0/24")
    }
}
