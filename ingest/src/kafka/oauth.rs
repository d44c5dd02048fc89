//! Tokens for SASL OAUTHBEARER. librdkafka's own OIDC client would need libcurl.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::Utc;
use rdkafka::client::OAuthToken;
use serde::Deserialize;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::Settings;

/// How long a token is taken to last when nothing says; it is fetched or read again before then.
const ASSUMED_SECONDS: i64 = 300;

#[derive(Deserialize)]
struct Issued {
    access_token: String,
    expires_in: Option<i64>,
}

/// The error holds no secret.
pub(super) fn token(settings: &Settings) -> Result<OAuthToken, String> {
    let issued = match &settings.oauth_token_path {
        Some(path) => {
            let token =
                std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
            Issued { access_token: token.trim().into(), expires_in: None }
        }
        None => request(settings).map_err(|error| match error {
            ureq::Error::Json(_) => "the token endpoint's answer has no access_token".into(),
            other => format!("the token endpoint: {other}"),
        })?,
    };
    Ok(OAuthToken {
        token: issued.access_token,
        principal_name: settings.username.clone().unwrap_or_else(|| "pawl".into()),
        lifetime_ms: Utc::now().timestamp_millis()
            + issued.expires_in.unwrap_or(ASSUMED_SECONDS).saturating_mul(1000),
    })
}

/// The client-credentials grant of RFC 6749, section 4.4.
fn request(settings: &Settings) -> Result<Issued, ureq::Error> {
    let text = |setting: &Option<String>| setting.clone().unwrap_or_default();
    let client: Agent = Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_global(Some(Duration::from_secs(10)))
        .build()
        .into();
    let credentials =
        BASE64_STANDARD.encode(format!("{}:{}", text(&settings.username), text(&settings.password)));
    let scope = settings.oauth_scope.as_deref().map(|scope| ("scope", scope));
    let request =
        client.post(text(&settings.oauth_token_url)).header("Authorization", format!("Basic {credentials}"));
    request.send_form([("grant_type", "client_credentials")].into_iter().chain(scope))?.body_mut().read_json()
}
