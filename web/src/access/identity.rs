//! Telling who sent a request: by token, by a trusted proxy's header, or by session cookie.

use std::net::{IpAddr, SocketAddr};

use axum::extract::ConnectInfo;
use axum::http::request::Parts;
use axum::http::uri::Authority;
use pawl_store::Store;
use pawl_store::accounts::{Account, Role};

use super::accounts::account_name;
use crate::{Error, Result, Settings};

#[derive(Debug, Clone)]
pub struct User {
    /// An account's name, or `token:ID` for a service.
    pub name: String,
    pub role: Role,
    pub credential: Credential,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Credential {
    Token,
    Proxy,
    Session(String),
}

impl User {
    pub fn reviews(&self) -> bool {
        self.role.covers(Role::Reviewer)
    }

    pub fn has_session(&self) -> bool {
        matches!(self.credential, Credential::Session(_))
    }

    pub fn is_admin(&self) -> bool {
        self.role == Role::Admin
    }
}

/// Decides who gets in.
pub struct Gate {
    pub store: Store,
    pub settings: Settings,
}

impl Gate {
    /// The sender, if they hold `role` and, where the request changes something, meant to send it.
    pub(crate) async fn admit(&self, request: &Parts, role: Role) -> Result<User> {
        let user = self.identify(request).await?.ok_or(Error::NotSignedIn)?;
        if !user.role.covers(role) {
            return Err(Error::NeedsRole(role));
        }
        // A browser adds cookies and a proxy's header by itself, whichever site asks it to; never a token.
        if !request.method.is_safe() && user.credential != Credential::Token {
            self.refuse_other_sites(request)?;
            let sent = header(request, "x-csrf-token").unwrap_or_default();
            // Hashes compare in constant time.
            if blake3::hash(sent.as_bytes()) != blake3::hash(self.csrf_token(&user).as_bytes()) {
                return Err(Error::Forbidden("this page is from an earlier sign-in; reload it"));
            }
        }
        Ok(user)
    }

    pub(crate) fn csrf_token(&self, user: &User) -> String {
        let seed = match &user.credential {
            Credential::Session(secret) => secret,
            _ => &user.name,
        };
        self.store.redactor().key().hash("csrf", seed.as_bytes())
    }

    pub(crate) fn refuse_other_sites(&self, request: &Parts) -> Result<()> {
        let ours = match (header(request, "sec-fetch-site"), header(request, "origin")) {
            (Some(site), _) => matches!(site, "same-origin" | "none"),
            (None, Some(origin)) => {
                let host = origin.split_once("://").map(|(_, host)| host);
                origin == self.settings.base_url() || (host.is_some() && host == header(request, "host"))
            }
            (None, None) => true,
        };
        if ours { Ok(()) } else { Err(Error::Forbidden("this request came from another site")) }
    }

    /// Cookies are shared by all ports of a host, so each installation names its own.
    pub(crate) fn cookie_name(&self) -> String {
        let prefix = if self.is_https() { "__Host-" } else { "" };
        format!("{prefix}pawl-{}", &self.store.redactor().key().id()[..8])
    }

    pub(crate) fn is_https(&self) -> bool {
        self.settings.public_url.as_ref().is_some_and(|url| url.is_https())
    }

    /// The nearest address on the way that is not one of our proxies.
    pub(crate) fn client_address(&self, request: &Parts) -> Option<IpAddr> {
        let forwarded = request.headers.get_all("x-forwarded-for").iter();
        let mut hops = forwarded.flat_map(|value| value.to_str().unwrap_or_default().split(',')).rev();
        let mut address = peer(request)?;
        while self.settings.trusts(address)
            && let Some(earlier) = hops.next().and_then(|hop| hop.trim().parse().ok())
        {
            address = earlier;
        }
        Some(address.to_canonical())
    }

    async fn identify(&self, request: &Parts) -> Result<Option<User>> {
        // A proxy may pass on its own bearer token, which is not ours to judge.
        if let Some((scheme, secret)) =
            header(request, "authorization").and_then(|value| value.split_once(' '))
            && scheme.eq_ignore_ascii_case("bearer")
            && secret.trim().starts_with("pawl_")
        {
            return self.token_user(secret.trim()).await;
        }
        if let Some(name) = self.name_from_proxy(request)? {
            return self.proxy_user(&name).await.map(Some);
        }
        let name = self.cookie_name();
        let cookies = request.headers.get_all("cookie").iter();
        let mut cookies = cookies.flat_map(|value| value.as_bytes().split(|&byte| byte == b';'));
        let secret = cookies
            .find_map(|cookie| str::from_utf8(cookie).ok()?.trim().strip_prefix(&name)?.strip_prefix('='));
        let Some(secret) = secret else { return Ok(None) };
        let account = self.store.session_account(secret).await?;
        Ok(account.map(|account| user(account, Credential::Session(secret.into()))))
    }

    async fn token_user(&self, secret: &str) -> Result<Option<User>> {
        let Some(token) = self.store.use_token(secret).await? else { return Ok(None) };
        let Some(owner) = token.owner else {
            let name = format!("token:{}", token.id);
            return Ok(Some(User { name, role: token.role, credential: Credential::Token }));
        };
        Ok(self.store.account(&owner).await?.filter(|account| !account.disabled).map(|account| {
            let role = if account.role.covers(token.role) { token.role } else { account.role };
            User { role, ..user(account, Credential::Token) }
        }))
    }

    fn name_from_proxy(&self, request: &Parts) -> Result<Option<String>> {
        let peer = peer(request).filter(|&peer| self.settings.trusts(peer));
        let (Some(peer), Some(name)) = (peer, &self.settings.user_header) else { return Ok(None) };
        let values: Vec<_> = request.headers.get_all(name).iter().collect();
        let value = match values[..] {
            [] => return Ok(None),
            [value] => str::from_utf8(value.as_bytes()).unwrap_or_default(),
            _ => return Err(Error::Forbidden("the proxy named more than one user")),
        };
        // A browser on the proxy's machine is a loopback peer too, and a site whose name resolves to loopback
        // may set any header on requests to itself.
        if peer.to_canonical().is_loopback() && !self.is_our_host(request) {
            return Err(Error::Forbidden("single sign-on through this host name needs it in web.public_url"));
        }
        account_name(value)
            .map(Some)
            .map_err(|_| Error::Forbidden("the proxy's name for you is no valid account name"))
    }

    fn is_our_host(&self, request: &Parts) -> bool {
        let authority = header(request, "host").and_then(|host| host.parse::<Authority>().ok());
        let public = self.settings.public_url.as_ref().and_then(|url| url.host());
        authority.as_ref().map(Authority::host).is_some_and(|host| {
            host == "localhost"
                || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
                || Some(host) == public
        })
    }

    async fn proxy_user(&self, name: &str) -> Result<User> {
        let mut account = self.store.account(name).await?;
        if account.is_none() {
            self.store.add_account(name, self.settings.new_user_role, "single sign-on").await?;
            account = self.store.account(name).await?;
        }
        let account = account.filter(|account| !account.disabled);
        Ok(user(account.ok_or(Error::Forbidden("your account is disabled"))?, Credential::Proxy))
    }
}

fn user(account: Account, credential: Credential) -> User {
    User { name: account.name, role: account.role, credential }
}

fn peer(request: &Parts) -> Option<IpAddr> {
    request.extensions.get::<ConnectInfo<SocketAddr>>().map(|peer| peer.ip())
}

fn header<'a>(request: &'a Parts, name: &str) -> Option<&'a str> {
    request.headers.get(name).map(|value| value.to_str().unwrap_or_default())
}
