//! What the protocols, and the checks of their trustworthiness, need fetched.

use super::protocols::{
    AcpService, ApiHints, acp, acp_endpoint, advertisers, agent_permissions, agents_json,
    bot_directory, branding, mcp_card, mcp_endpoint, mcp_registry_proof, mcp_sign_in, mpp, nlweb,
    pings, x402,
};
use super::trust;
use crate::crawl::lookup::{Lookup, Wanted};

/// What to fetch next. Empty once every protocol can be judged.
pub fn wanted(lookup: Lookup, hints: &ApiHints) -> Wanted {
    for document in advertisers(&lookup, hints).iter().filter_map(|(_, found)| found.as_ref().ok())
    {
        pings(&lookup, document);
    }
    let _ = (agents_json(&lookup), agent_permissions(&lookup), bot_directory(&lookup));
    let _ = (mcp_endpoint(&lookup), mcp_registry_proof(&lookup), nlweb(&lookup));
    trust::want_skills(&lookup);
    trust::want_card_keys(&lookup);
    let _ = (x402(&lookup, hints, &[]), mpp(&lookup, hints, &[]));
    let _ = mcp_card(&lookup).map(|card| branding(&lookup, &card));
    if let Ok(discovery) = acp(&lookup) {
        let services = [AcpService::Checkout, AcpService::DelegatePayment];
        let _ = services.map(|service| acp_endpoint(&lookup, &discovery, service));
    }
    for server in lookup.resources.mcp_servers() {
        mcp_sign_in(&lookup, server);
    }
    lookup.into_wanted()
}
