export { AppCredential } from './app.ts';
export { type Credential, fixedToken, isFresh, Renewable, Secrets } from './credential.ts';
export { logInByDevice, refreshUserToken, type UserToken } from './device-flow.ts';
export { GitHub, type GitHubOptions } from './github.ts';
