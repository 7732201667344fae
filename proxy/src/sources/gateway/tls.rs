//! The listener's certificates: chosen by the name that a client asks for, and read again when
//! their files change.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;
use std::{fmt, io};

use arc_swap::ArcSwap;
use crawlsight_config::{Certificate, Settings};
use parking_lot::Mutex;
use pingora::tls::sign::CertifiedKey;
use pingora::tls::{
    ClientHello, CryptoProvider, ResolvesServerCert, RusTlsError, ServerConfig, TlsAcceptor,
};
use prometheus::IntGauge;
use rustls_pki_types::pem::{self, PemObject};
use rustls_pki_types::{CertificateDer, PrivateKeyDer};
use x509_parser::extensions::GeneralName;

use super::Gateway;
use crate::util::failure::Failure;
use crate::util::metrics::Metrics;

pub struct Certificates {
    sources: Mutex<Vec<Source>>,
    choice: ArcSwap<Choice>,
}

struct Source {
    files: Certificate,
    /// Of the two files, when they were last read.
    stamps: [Stamp; 2],
    in_use: Loaded,
    gauges: Option<[IntGauge; 2]>,
}

/// Changes with a file's contents or permissions, and when another takes its name.
type Stamp = Option<(u64, u64, i64, i64)>;

struct Loaded {
    key: Arc<CertifiedKey>,
    names: Vec<String>,
    expires: i64,
}

#[derive(Default)]
struct Choice {
    /// A wildcard is listed without its star. Each list is in the order of the settings.
    by_name: HashMap<String, Vec<Arc<CertifiedKey>>>,
    first: Option<Arc<CertifiedKey>>,
}

impl Certificates {
    pub fn load(settings: &Settings) -> Result<Self, Failure> {
        let source = |files: &Certificate| {
            let stamps = stamps(files);
            let in_use = read(files).map_err(Failure::usage)?;
            Ok(Source { files: files.clone(), stamps, in_use, gauges: None })
        };
        let listed = settings.tls.iter().flat_map(|tls| &tls.certificates);
        let sources = listed.map(source).collect::<Result<Vec<_>, Failure>>()?;
        Ok(Self {
            choice: ArcSwap::from_pointee(Choice::of(&sources)),
            sources: Mutex::new(sources),
        })
    }

    /// A pair that is half written or does not match leaves the older one in use.
    pub fn refresh(&self) {
        let (mut sources, mut renewed) = (self.sources.lock(), Vec::new());
        for (index, source) in sources.iter_mut().enumerate() {
            let stamps = stamps(&source.files);
            if std::mem::replace(&mut source.stamps, stamps) == stamps {
                continue;
            }
            match read(&source.files) {
                Ok(loaded) => {
                    source.in_use = loaded;
                    renewed.push(index);
                }
                Err(why) => {
                    tracing::error!("the old certificate stays in use: {why}");
                    source.report(false);
                }
            }
        }
        if !renewed.is_empty() {
            self.choice.store(Arc::new(Choice::of(&sources)));
        }
        for source in renewed.into_iter().map(|index| &sources[index]) {
            tracing::info!("certificate reloaded: {}", source.files.chain.display());
            source.report(true);
        }
    }

    /// In place of the series of any earlier settings.
    pub fn export(&mut self, metrics: &Metrics) {
        #[rustfmt::skip]
        let families = [
            ("tls_certificate_expiry_timestamp_seconds", "When the certificate in use expires. The label is its `chain` file."),
            ("tls_certificate_current", "0 if the certificate's files have changed and cannot be used, so that the older certificate is still served."),
        ].map(|(name, help)| metrics.int_gauge(name, help, &["certificate"]));
        families.iter().for_each(|family| family.clear());
        for source in self.sources.get_mut() {
            let label = source.files.chain.to_string_lossy();
            source.gauges = Some(families.each_ref().map(|family| family.with(&[&label])));
            source.report(true);
        }
    }
}

impl Source {
    fn report(&self, is_current: bool) {
        if let Some([expiry, current]) = &self.gauges {
            expiry.set(self.in_use.expires);
            current.set(is_current.into());
        }
    }
}

impl Choice {
    fn of(sources: &[Source]) -> Self {
        let mut choice = Self::default();
        for Loaded { key, names, .. } in sources.iter().map(|source| &source.in_use) {
            choice.first.get_or_insert_with(|| key.clone());
            for name in names {
                let name = name.trim_start_matches('*').to_ascii_lowercase();
                choice.by_name.entry(name).or_default().push(key.clone());
            }
        }
        choice
    }

    fn for_client(&self, hello: &ClientHello) -> Option<&Arc<CertifiedKey>> {
        let name = hello.server_name().unwrap_or_default().trim_end_matches('.');
        let parent = name.find('.').and_then(|dot| name.get(dot..));
        let mut named =
            [name].into_iter().chain(parent).filter_map(|name| self.by_name.get(name)).flatten();
        let usable = named.find(|key| key.key.choose_scheme(hello.signature_schemes()).is_some());
        usable.or(self.first.as_ref())
    }
}

struct Chooser(Arc<ArcSwap<Gateway>>);

impl ResolvesServerCert for Chooser {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.load().certificates.choice.load().for_client(&hello).cloned()
    }
}

impl fmt::Debug for Chooser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Chooser")
    }
}

pub fn acceptor(current: Arc<ArcSwap<Gateway>>, protocols: &[&str]) -> io::Result<TlsAcceptor> {
    let mut config = ServerConfig::builder_with_provider(provider().map_err(io::Error::other)?)
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(Chooser(current)));
    config.alpn_protocols = protocols.iter().map(|protocol| Vec::from(*protocol)).collect();
    Ok(Arc::new(config).into())
}

fn provider() -> Result<Arc<CryptoProvider>, &'static str> {
    CryptoProvider::get_default().cloned().ok_or("no cryptography is installed, which is a bug")
}

fn stamps(files: &Certificate) -> [Stamp; 2] {
    [&files.chain, &files.key].map(|path| {
        let file = std::fs::metadata(path).ok()?;
        Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
    })
}

fn read(files: &Certificate) -> Result<Loaded, String> {
    let unusable = |path: &Path, what: &str, error: pem::Error| {
        let why = match error {
            pem::Error::NoItemsFound => "it holds none".to_owned(),
            pem::Error::Io(error) => error.to_string(),
            _ => "it is not whole PEM".to_owned(),
        };
        format!("cannot read {what} from {}: {why}. Check [[tls.certificate]]", path.display())
    };
    let bad_chain = |error| unusable(&files.chain, "a PEM certificate", error);
    let chain: Vec<_> = CertificateDer::pem_file_iter(&files.chain)
        .and_then(Iterator::collect)
        .map_err(bad_chain)?;
    let key = PrivateKeyDer::from_pem_file(&files.key)
        .map_err(|error| unusable(&files.key, "an unencrypted PEM private key", error))?;
    let (chain_file, key_file) = (files.chain.display(), files.key.display());
    let leaf = chain.first().ok_or_else(|| bad_chain(pem::Error::NoItemsFound))?;
    let (_, leaf) = x509_parser::parse_x509_certificate(leaf)
        .map_err(|error| format!("{chain_file} holds no valid certificate: {error}. Replace it"))?;
    let alternatives = leaf.subject_alternative_name().ok().flatten();
    let names = alternatives.iter().flat_map(|names| &names.value.general_names);
    let names = names.filter_map(|name| match name {
        GeneralName::DNSName(name) => Some((*name).to_owned()),
        _ => None,
    });
    let (names, expires) = (names.collect(), leaf.validity().not_after.timestamp());
    let key = CertifiedKey::from_der(chain, key, &*provider()?).map_err(|error| match error {
        RusTlsError::InconsistentKeys(_) => format!(
            "the key in {key_file} is not that of the first certificate in {chain_file}. Put the site's own certificate first"
        ),
        error => format!("cannot use {chain_file} with {key_file}: {error}. Replace them"),
    })?;
    Ok(Loaded { key: Arc::new(key), names, expires })
}
