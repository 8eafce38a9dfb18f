// The digest behind record ids, stored keys and tokens.
import { createHash } from 'node:crypto';

export const sha256 = (content: string | Uint8Array): string => createHash('sha256').update(content).digest('hex');

const SHA1_LENGTH = 40;

/** Whether git's object id, which may be abbreviated, is that of a file with these bytes. */
export function isBlob(bytes: Buffer, id: string): boolean {
  const hash = createHash(id.length <= SHA1_LENGTH ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex').startsWith(id);
}
