//! The database's password and certificate, and what is sent to it.

use super::*;
use crate::harness::{GPTBOT, MISTRAL, run};
use crate::proxying::pki::Authority;

const PASSWORD: &str = "s3cret p@ss/word";

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn the_password_comes_from_anywhere_over_tls_and_is_shown_nowhere() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let authority = Authority::new();
    let issued = authority.issue("localhost", 2099);
    database.sql(&format!("ALTER USER crawlsight PASSWORD '{PASSWORD}'"));
    database.stop();
    database.write("server.crt", &issued.certificate.pem());
    database.write("server.key", &issued.key.serialize_pem());
    database.write("pg_hba.conf", "hostssl all all 127.0.0.1/32 scram-sha-256\n");
    database.configure("ssl = on");
    database.resume();

    let files = [
        ("ca.pem", authority.pem()),
        ("other.pem", Authority::new().pem()),
        ("password", format!("\u{feff}{PASSWORD}\r\n")),
    ];
    let files = files.map(|(name, text)| (name.to_owned(), text)).to_vec();
    let (in_file, in_variable) =
        ("password_file = 'password'", format!("export CRAWLSIGHT_STORE_PASSWORD='{PASSWORD}'"));
    let in_url = "crawlsight:s3cret%20p%40ss%2Fword@localhost";
    for (user, query, rest, launch, fault) in [
        ("crawlsight@localhost", "sslmode=verify-full&sslrootcert=ca.pem", in_file, "", None),
        ("crawlsight@127.0.0.1", "sslmode=verify-ca&sslrootcert=ca.pem", "", &*in_variable, None),
        (in_url, "", "", "", None),
        (
            "crawlsight@127.0.0.1",
            "sslmode=verify-full&sslrootcert=ca.pem",
            in_file,
            "",
            Some("certificate"),
        ),
        (in_url, "sslmode=require&sslrootcert=other.pem", "", "", Some("certificate")),
        ("crawlsight:s3cret@localhost", "", "", "", Some("password authentication failed")),
    ] {
        let url = format!("postgres://{user}:{}/postgres?{query}", database.port);
        let setup = Setup {
            rest: rest.into(),
            launch: launch.into(),
            files: files.clone(),
            ..Setup::default()
        };
        let mut replica = Proxy::start(&origin.url(), sharing(&url, "a", setup)).await;
        match fault {
            None => store_is(true, &replica).await,
            Some(words) => eventually(words, async || replica.log().contains(words)).await,
        }
        let checked =
            run(&["config", "check", replica.file("settings.toml").to_str().unwrap()]).await;
        let mut shown = [replica.log(), checked.stdout, checked.stderr].concat();
        for path in ["/api/v1/settings", "/sites/shop/settings", "/", "/metrics", "/api/v1/traffic"]
        {
            shown += &replica.admin_text(path).await;
        }
        assert!(!shown.contains("s3cret"), "{url}");
        replica.signal("TERM");
        replica.exit_status().await;
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn evidence_holds_no_secret_and_no_persons_address() {
    let (database, origin) = (Database::start(), Origin::healthy().await);
    let [a, b] = fleet(&database, &origin, Setup::without_watch()).await;
    database.sql(
        "CREATE TABLE public.kept (body bytea);
        CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO public.kept VALUES (new.body); RETURN new; END';
        CREATE TRIGGER keep AFTER INSERT ON crawlsight.messages FOR EACH ROW EXECUTE FUNCTION keep()",
    );
    origin.deploy(|seen| match seen.path.split('?').next()? {
        "/p/1" => Some(reply(
            302,
            &[("location", "/go?token=s3cret"), ("set-cookie", "id=s3cret")],
            "s3cret",
        )),
        "/unlisted" | "/p/2" => {
            Some(crate::harness::html("<p>A s3cret of a signed-in person.</p>"))
        }
        _ => None,
    });
    for path in ["/p/1", "/p/3?token=s3cret", "/unlisted"] {
        b.visit(MISTRAL, path).await;
    }
    for path in ["/p/2", "/orders/s3cret"] {
        b.get(GPTBOT, path).header("cookie", "id=s3cret").send().await.unwrap();
    }
    b.visit(GPTBOT, "/pricing").await;
    a.reaches("live_checks_total", &["check=content-parity", "result=pass"], 1.0).await;

    let messages = database.sql("SELECT encode(body, 'hex') FROM kept");
    let plain = |hex: &str| {
        String::from_utf8(zstd::decode_all(&hex::decode(hex).unwrap()[..]).unwrap()).unwrap()
    };
    let sent: String = messages.lines().map(plain).collect();
    assert!(sent.contains("/unlisted") && sent.contains("$49.00"), "{sent}");
    for text in [sent, database.dump()] {
        assert!(!text.contains("s3cret") && !text.contains(MISTRAL.address), "{text}");
    }
}
