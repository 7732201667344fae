//! A private authority, and both ends of TLS under it.

use std::net::SocketAddr;
use std::sync::Arc;

use pingora::tls::{
    ClientConfig, ClientTlsStream, CryptoProvider, PrivateKeyDer, RootCertStore, ServerConfig,
    TlsAcceptor, TlsConnector,
};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::net::TcpStream;

use crate::harness::Proxy;

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

pub struct Issued {
    pub certificate: rcgen::Certificate,
    pub key: KeyPair,
}

impl Authority {
    pub fn new() -> Self {
        pingora::tls::install_default_crypto_provider();
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "Test authority");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    /// It expires at the start of `year`.
    pub fn issue(&self, name: &str, year: i32) -> Issued {
        let (mut params, key) =
            (CertificateParams::new([name.to_owned()]).unwrap(), KeyPair::generate().unwrap());
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        Issued { certificate: params.signed_by(&key, &self.0).unwrap(), key }
    }

    /// To the proxy's TLS listener.
    pub async fn connect(
        &self,
        proxy: &Proxy,
        name: &str,
        protocol: &str,
    ) -> std::io::Result<ClientTlsStream<TcpStream>> {
        self.secure(TcpStream::connect(tls_address(proxy)).await?, name, protocol).await
    }

    pub async fn secure(
        &self,
        socket: TcpStream,
        name: &str,
        protocol: &str,
    ) -> std::io::Result<ClientTlsStream<TcpStream>> {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        let config =
            ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let mut config = config.unwrap().with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![protocol.into()];
        TlsConnector::from(Arc::new(config))
            .connect(name.to_owned().try_into().unwrap(), socket)
            .await
    }
}

impl Issued {
    /// The certificate and its key in one file.
    pub fn pem(&self) -> String {
        self.certificate.pem() + &self.key.serialize_pem()
    }

    pub fn acceptor(&self, protocols: &[&str]) -> TlsAcceptor {
        let key = PrivateKeyDer::try_from(self.key.serialize_der()).unwrap();
        let config =
            ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let config = config.unwrap().with_no_client_auth();
        let mut config =
            config.with_single_cert(vec![self.certificate.der().clone()], key).unwrap();
        config.alpn_protocols = protocols.iter().map(|protocol| (*protocol).into()).collect();
        Arc::new(config).into()
    }
}

pub fn tls_address(proxy: &Proxy) -> SocketAddr {
    let log = proxy.log();
    log.split_once("proxying https://").unwrap().1.split(' ').next().unwrap().parse().unwrap()
}

fn provider() -> Arc<CryptoProvider> {
    CryptoProvider::get_default().unwrap().clone()
}
