/** A scripted stand-in for the Anthropic and OpenAI APIs, so that the real CLIs run with no account or network. */
export type { ModelAnswer, ModelError, ModelRequest, Script, TokenUsage } from './script.js';
export { type ScriptedModel, startModel } from './server.js';
