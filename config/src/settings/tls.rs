//! `[tls]`: the TLS listener and its certificates.

use std::net::SocketAddr;
use std::path::PathBuf;

use crate::reader::{Loaded, Table, table, values};

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Tls in "[tls]", then require_a_certificate {
        /// The TLS listener. It changes only with a restart or an upgrade.
        #[key(unset = "required, unless the certificates are for `ingest` alone", example = "0.0.0.0:8443")]
        pub listen: Option<SocketAddr> => |it| it.parsed(values::socket),
        // The first is for clients that ask for no name that any has.
        /// 1 to 1024 [certificates](#tlscertificate).
        #[key(unset = "required")]
        pub certificates as "certificate": Vec<Certificate>
            => |it| it.each(1024, |it| it.section::<Certificate>()),
    }
}

table! {
    #[derive(Clone, Debug, PartialEq, Eq)]
    pub struct Certificate in "[[tls.certificate]]" {
        /// A PEM file: the certificate, then its intermediates.
        #[key(example = "fullchain.pem")]
        pub chain: PathBuf => |it| it.file(),
        /// A PEM file with its private key, unencrypted: RSA, ECDSA or Ed25519.
        #[key(unset = "the `chain` file", example = "privkey.pem")]
        pub key: PathBuf = (chain.clone()) => |it| it.file(),
    }
}

fn require_a_certificate(tls: &mut Tls, table: &Table) -> Loaded<()> {
    if tls.certificates.is_empty() {
        return Err(table.require("certificate")?.refuse("is empty, so no client could connect"));
    }
    Ok(())
}
