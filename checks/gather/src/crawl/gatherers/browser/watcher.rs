//! The script that stands in for WebMCP in a page. It notes tools, and never calls one.

pub const READ: &str = "globalThis[Symbol.for('crawlsight.tools')]()";

/// Browsers ship WebMCP behind flags that change, and only in secure contexts. A stand-in gives the
/// same answer in any version, and at an origin that speaks plain HTTP.
const SCRIPT: &str = r"(offersRetired) => {
  const tools = new Map();
  const refusal = (message) => new DOMException(message, 'InvalidStateError');
  const note = (tool, options, retired) => {
    if (typeof tool?.execute !== 'function') throw new TypeError('execute is required');
    const { name, description } = tool;
    if (!/^[\w.-]{1,128}$/.test(name ?? '')) throw refusal('the name is not valid');
    if (!description) throw refusal('description is required');
    if (tools.has(name)) throw refusal('the name is taken');
    if (options?.signal?.aborted) return;
    const readOnly = Boolean(tool.annotations?.readOnlyHint);
    tools.set(name, { name: String(name), description: String(description).slice(0, 500), readOnly, retired });
    options?.signal?.addEventListener('abort', () => tools.delete(name));
  };
  const offer = (owner, methods) => {
    const value = Object.assign(new EventTarget(), methods);
    Object.defineProperty(owner, 'modelContext', { value, configurable: true });
  };
  const registering = (retired) => async (tool, options) => note(tool, options, retired);
  const provideContext = (context) => {
    tools.clear();
    for (const tool of context?.tools ?? []) note(tool, null, 'provideContext');
  };
  const dropped = { provideContext, clearContext: () => tools.clear(), unregisterTool: (name) => tools.delete(name) };
  offer(Document.prototype, { registerTool: registering(), ...(offersRetired && dropped) });
  delete Navigator.prototype.modelContext;
  if (offersRetired) offer(Navigator.prototype, { registerTool: registering('navigator.modelContext'), ...dropped });
  const value = () => [...tools.values()].slice(0, 100);
  Object.defineProperty(globalThis, Symbol.for('crawlsight.tools'), { value });
}";

pub fn script(offers_retired: bool) -> String {
    format!("({SCRIPT})({offers_retired})")
}
