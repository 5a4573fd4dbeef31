import { hostOf, isLoopback } from '@nightcrew/protocol';
import type { Tailnet } from '@nightcrew/tailnet';
import type { Settings } from './rules.ts';

export interface Address {
  url: string;
  /** Whether a worker must accept plain HTTP beyond loopback and the tailnet to use it. */
  exposed: boolean;
}

export function isEveryInterface(host?: string): host is '0.0.0.0' | '::' {
  return host === '0.0.0.0' || host === '::';
}

/** The tailnet addresses that need a listener of their own. Behind `serve`, and in userspace, peers come to loopback. */
export function tailnetListeners({ server, tailscale }: Settings, tailnet: Tailnet | null): string[] {
  if (!tailnet || tailnet.userspace || tailscale.mode === 'serve' || isEveryInterface(server.host)) return [];
  return tailnet.self.addresses;
}

/** The best address to give another machine. `lan` is one of this machine's own, for when it listens on all. */
export function addressToGive(
  { server, tailscale }: Settings,
  tailnet: Tailnet | null,
  port: number,
  lan?: string,
): Address {
  const plain = (url: string): Address => {
    const { protocol, hostname } = new URL(url);
    return { url, exposed: server.allowPlainHttp && protocol === 'http:' && !isLoopback(hostname) };
  };
  if (server.url) return plain(server.url);
  if (tailnet && tailscale.mode === 'serve') return { url: `https://${tailnet.self.dnsName}`, exposed: false };
  const onTailnet = (tailnet?.magicDns && tailnet.self.dnsName) || tailnet?.self.addresses[0];
  if (onTailnet) return { url: `http://${hostOf(onTailnet, port)}`, exposed: false };
  return plain(`http://${hostOf((isEveryInterface(server.host) ? lan : server.host) ?? '127.0.0.1', port)}`);
}
