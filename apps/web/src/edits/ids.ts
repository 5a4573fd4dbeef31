/** An id by which the controller knows what is sent twice. `randomUUID` needs HTTPS, which a tailnet address may lack. */
export function newId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
