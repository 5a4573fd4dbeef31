/** The paths of attachments on the web host: today's, and those that older texts have under a repository's name. */
const ON_WEB = /^\/(?:user-attachments|[\w.-]+\/[\w.-]+)\/(?:assets\/(?:\d+\/)?[\da-f-]{36}|files\/\d+\/[^/]+)$/i;

/** Older texts have these addresses themselves. */
const IMAGE_HOSTS = ['user-images.githubusercontent.com', 'private-user-images.githubusercontent.com'];
/** Named in full, since anybody can have a bucket whose name is like GitHub's. */
const STORAGE_HOSTS = [
  ...IMAGE_HOSTS,
  'objects.githubusercontent.com',
  'github-production-user-asset-6210df.s3.amazonaws.com',
  'github-production-repository-file-5c1aeb.s3.amazonaws.com',
];

/** Where a GitHub keeps attachments, going by the address of its API. */
export class AttachmentHosts {
  readonly uploads: string;
  readonly #web: string;
  readonly #images: string[];
  readonly #storage: string[];

  constructor(apiUrl: string) {
    const { protocol, host, pathname } = new URL(apiUrl);
    // Enterprise Server has its API under a path of the web host.
    const web = pathname === '/' ? host.replace(/^api\./, '') : host;
    const origins = (hosts: string[]): string[] => hosts.map((name) => `${protocol}//${name}`);
    this.#web = `${protocol}//${web}`;
    this.uploads = web === host ? this.#web : `${protocol}//uploads.${web}`;
    this.#images = origins(web === 'github.com' ? IMAGE_HOSTS : []);
    this.#storage = origins(web === 'github.com' ? STORAGE_HOSTS : [`media.${web}`, `objects.${web}`]);
  }

  isAttachment(url: URL): boolean {
    return this.takesToken(url) || (this.mayAsk(url) && this.#images.includes(url.origin));
  }

  /** Only an attachment's own address gets the token, so that no text can have another page read with it. */
  takesToken(url: URL): boolean {
    return this.mayAsk(url) && url.origin === this.#web && ON_WEB.test(url.pathname);
  }

  mayAsk({ origin, username, password }: URL): boolean {
    return !username && !password && [this.#web, ...this.#storage].includes(origin);
  }
}
