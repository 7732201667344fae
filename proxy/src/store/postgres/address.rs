//! Where the database is, and how to trust it. `sslmode` and `sslrootcert` mean what they do to psql.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crawlsight_config::{DatabaseUrl, Settings};
use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use rustls_pki_types::pem::PemObject;
use rustls_pki_types::{CertificateDer, ServerName, UnixTime};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};

use crate::util::failure::Failure;

const PASSWORD_VARIABLES: [&str; 2] = ["CRAWLSIGHT_STORE_PASSWORD", "PGPASSWORD"];
const MAX_PASSWORD_BYTES: u64 = 4096;
/// For each host, so that a URL with two gets to its second.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Address {
    pub(super) config: Config,
    pub(super) tls: ClientConfig,
    /// Such as `db:5432/crawlsight`.
    pub shown: String,
}

/// Checks what `sslmode` asks for, where that is less than the system's full check.
#[derive(Debug)]
struct Trust {
    provider: Arc<CryptoProvider>,
    /// With none, the connection is encrypted and any certificate will do.
    roots: Option<RootCertStore>,
    checks_name: bool,
}

impl Address {
    /// None for a store in `data_dir`.
    pub fn of(Settings { store, .. }: &Settings) -> Result<Option<Self>, Failure> {
        store.url.as_ref().map(|url| Self::read(url, store.password_file.as_deref())).transpose()
    }

    /// Contacts nothing. No error holds any part of the password.
    pub fn read(url: &DatabaseUrl, password_file: Option<&Path>) -> Result<Self, Failure> {
        let wrong = |why: String| Failure::usage(format!("the store's URL cannot be used: {why}"));
        let text = url.secret_text();
        let after_password = text.find('@').unwrap_or(0);
        let query_at =
            text[after_password..].find('?').map_or(text.len(), |at| after_password + at);
        let (base, query) = text.split_at(query_at);
        let (mut mode, mut root_file, mut rest) = ("prefer", None, Vec::new());
        for pair in query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some(("sslmode", value)) => mode = value,
                Some(("sslrootcert", value)) => {
                    root_file = Some(percent_decode_str(value).decode_utf8_lossy())
                }
                _ => rest.push(pair),
            }
        }
        let mut config: Config = format!("{base}?{}", rest.join("&")).parse().map_err(
            |error: tokio_postgres::Error| {
                let cause = std::error::Error::source(&error).map(ToString::to_string);
                // An unknown option may be the tail of a password.
                let cause =
                    cause.filter(|_| !query.contains("password")).unwrap_or(error.to_string());
                wrong(format!("{cause}. Write it as postgres://USER@HOST:5432/DATABASE"))
            },
        )?;
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => {
                return Err(wrong(
                    "it names no host. Write it as postgres://USER@HOST:5432/DATABASE".into(),
                ));
            }
        };
        let (port, name) = (
            config.get_ports().first().unwrap_or(&5432),
            config.get_dbname().or(config.get_user()),
        );
        let shown = format!("{host}:{port}/{}", name.unwrap_or_default());

        if let Some(password) = password(password_file, config.get_password().is_some())? {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if config.get_application_name().is_none() {
            config.application_name("crawlsight");
        }
        let mode = if root_file.as_deref() == Some("system") { "verify-full" } else { mode };
        config.ssl_mode(match mode {
            "disable" => SslMode::Disable,
            "allow" | "prefer" => SslMode::Prefer,
            "require" | "verify-ca" | "verify-full" => SslMode::Require,
            _ => {
                return Err(wrong(
                    "`sslmode` must be disable, prefer, require, verify-ca or verify-full".into(),
                ));
            }
        });
        let tls =
            tls(mode, root_file.as_deref().filter(|file| *file != "system")).map_err(wrong)?;
        Ok(Self { config, tls, shown })
    }
}

/// A file wins over the URL, and the URL over the environment.
fn password(file: Option<&Path>, is_in_url: bool) -> Result<Option<String>, Failure> {
    let Some(file) = file else {
        let mut set = PASSWORD_VARIABLES.iter().filter_map(|name| std::env::var(name).ok());
        return Ok(set.find(|value| !value.is_empty() && !is_in_url));
    };
    let mut text = String::new();
    let read = std::fs::File::open(file)
        .and_then(|it| it.take(MAX_PASSWORD_BYTES).read_to_string(&mut text));
    read.map_err(|error| {
        Failure::usage(format!(
            "cannot read the password in {}: {error}. Check the path, and save it as UTF-8",
            file.display()
        ))
    })?;
    Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned()))
}

fn tls(mode: &str, root_file: Option<&str>) -> Result<ClientConfig, String> {
    pingora::tls::install_default_crypto_provider();
    let provider = CryptoProvider::get_default()
        .ok_or("TLS is not set up, which is a bug in crawlsight")?
        .clone();
    let builder =
        ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions();
    let builder = builder.map_err(|error| error.to_string())?;
    let roots = root_file.map(roots_in).transpose()?;
    let builder = match (mode, roots) {
        ("verify-ca", None) => {
            return Err(
                "sslmode=verify-ca needs `sslrootcert`. Name the authority's PEM file".into()
            );
        }
        ("verify-full", None) => builder.with_platform_verifier().map_err(|error| {
            format!(
                "the system's authorities cannot be read: {error}. Name a PEM file in `sslrootcert`"
            )
        })?,
        (_, roots) => {
            let trust = Trust { provider, roots, checks_name: mode == "verify-full" };
            builder.dangerous().with_custom_certificate_verifier(Arc::new(trust))
        }
    };
    Ok(builder.with_no_client_auth())
}

fn roots_in(file: &str) -> Result<RootCertStore, String> {
    let unreadable = |error| format!("cannot read `sslrootcert`: {error}. Name a PEM file");
    let all: Result<Vec<_>, _> = CertificateDer::pem_file_iter(file).map_err(unreadable)?.collect();
    let mut roots = RootCertStore::empty();
    match roots.add_parsable_certificates(all.map_err(unreadable)?) {
        (0, _) => Err("`sslrootcert` holds no certificate. Name a PEM file".into()),
        _ => Ok(roots),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if let Some(roots) = &self.roots {
            let (own, algorithms) = (
                ParsedCertificate::try_from(own)?,
                self.provider.signature_verification_algorithms.all,
            );
            rustls::client::verify_server_cert_signed_by_trust_anchor(
                &own, roots, chain, now, algorithms,
            )?;
            if self.checks_name {
                rustls::client::verify_server_name(&own, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(
            message,
            own,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(
            message,
            own,
            signature,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(url: &str) -> Result<Address, String> {
        let url: DatabaseUrl = url.parse().map_err(str::to_owned)?;
        Address::read(&url, None).map_err(|failure| failure.message)
    }

    #[test]
    fn a_url_is_read_as_psql_reads_it() {
        for (url, shown) in [
            ("postgres://ann:s3?c%40t@db/site?sslmode=require&connect_timeout=9", "db:5432/site"),
            ("postgresql://ann@a:6432,b:6432/site?target_session_attrs=read-write", "a:6432/site"),
            ("postgres://ann@/site?host=/run/postgresql", "/run/postgresql:5432/site"),
        ] {
            assert_eq!(read(url).unwrap().shown, shown);
        }
        assert_eq!(
            read("postgres://ann:s3?c%40t@db/site").unwrap().config.get_password().unwrap(),
            b"s3?c@t"
        );
    }

    #[test]
    fn no_mistake_shows_the_password() {
        for url in [
            "postgres://ann:s3cret@s3cret@db/site",
            "postgres://ann:s3cret/site",
            "postgres://db/site?password=s3cret@s3cret",
            "postgres://db/site?password=s3cret&s3cret=1",
            "postgres://ann:s3cret@db/site?sslmode=yes",
            "postgres://ann:s3cret@db/site?sslmode=verify-ca",
            "mysql://ann:s3cret@db/site",
        ] {
            assert!(!read(url).err().unwrap().contains("s3cret"), "{url}");
        }
    }
}
