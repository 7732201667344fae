//! The formats that a line can be in.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Combined,
    Caddy,
    Cloudflare,
    CloudFront,
    Alb,
    GoogleCloud,
    Traefik,
    Envoy,
    HaProxy,
    IngressNginx,
    Akamai,
    Bunny,
    Iis,
    Vercel,
    Netlify,
    Json,
    /// The owner's `log_format`.
    Custom,
}

/// With each one's label and title, in the order of [`Format`].
const FORMATS: [(Format, &str, &str); 17] = [
    (Format::Combined, "combined", "nginx or Apache combined"),
    (Format::Caddy, "caddy", "Caddy JSON"),
    (Format::Cloudflare, "cloudflare", "Cloudflare Logpush"),
    (Format::CloudFront, "cloudfront", "CloudFront"),
    (Format::Alb, "alb", "AWS ALB"),
    (Format::GoogleCloud, "google-cloud", "Google Cloud's load balancer"),
    (Format::Traefik, "traefik", "Traefik"),
    (Format::Envoy, "envoy", "Envoy"),
    (Format::HaProxy, "haproxy", "HAProxy"),
    (Format::IngressNginx, "ingress-nginx", "ingress-nginx"),
    (Format::Akamai, "akamai", "Akamai DataStream"),
    (Format::Bunny, "bunny", "Bunny"),
    (Format::Iis, "iis", "IIS"),
    (Format::Vercel, "vercel", "Vercel"),
    (Format::Netlify, "netlify", "Netlify"),
    (Format::Json, "json", "JSON with the usual field names"),
    (Format::Custom, "custom", "an nginx log_format that you give"),
];

impl Format {
    pub fn all() -> impl Iterator<Item = Self> {
        FORMATS.iter().map(|row| row.0)
    }

    pub fn label(self) -> &'static str {
        FORMATS[self as usize].1
    }

    pub fn title(self) -> &'static str {
        FORMATS[self as usize].2
    }

    /// What makes its writer log the User-Agent, as a sentence.
    pub fn user_agent_advice(self) -> &'static str {
        match self {
            Self::Combined | Self::IngressNginx | Self::Custom => {
                "Add \"$http_user_agent\" to nginx's log_format, or \"%{User-Agent}i\" to Apache's LogFormat"
            }
            Self::Traefik => "Start Traefik with --accesslog.fields.headers.names.User-Agent=keep",
            Self::HaProxy => "Add `capture request header User-Agent len 512` to the frontend",
            Self::Envoy => "Add \"%REQ(USER-AGENT)%\" to the access log's format",
            Self::Caddy => "Take `request>headers>User-Agent` out of the log's filter",
            Self::Cloudflare => "Add ClientRequestUserAgent to the Logpush job's fields",
            Self::CloudFront | Self::Iis => "Add cs(User-Agent) to the log's fields",
            Self::Akamai => {
                "Add User-Agent to the stream's data set, and turn on Log Request Details"
            }
            Self::Netlify => "Turn off the drain's option that excludes personal data",
            Self::Json => "Log it as `user_agent`, or name its field in `fields` or with --field",
            Self::Alb | Self::GoogleCloud | Self::Bunny | Self::Vercel => {
                "Check that nothing takes it out on the way"
            }
        }
    }
}
