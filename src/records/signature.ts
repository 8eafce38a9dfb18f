// Signs records with an SSH key, and checks signatures against .gates/allowed_signers.

import { writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gitConfig, type Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { withTempFolder } from '../lib/files.ts';
import { findProgram, runProgram } from '../lib/program.ts';
import { type Envelope, signedText } from './envelope.ts';

// Our own namespace, so that a signature made for a commit can never pass for an approval.
const NAMESPACE = 'install-gates';
export const KEY_FIX = 'Name your SSH key: git config user.signingkey ~/.ssh/id_ed25519';

/** Signs with git's `user.signingkey`: a key file, or a public key whose private half is in the SSH agent. */
export function signatureOf(repo: Repo, record: Envelope): string {
  const key = gitConfig(repo, 'user.signingkey', '--type=path');
  if (!key) throw new GatesError('Signing needs a key, and user.signingkey is not set', KEY_FIX);
  const isLiteral = /^(key::|ssh-\S+ )/.test(key);
  const keyArgs = isLiteral ? ['-U', '-f', 'key.pub'] : ['-f', resolve(repo.root, key)];
  const files: Record<string, string> = isLiteral ? { 'key.pub': `${key.replace(/^key::/, '')}\n` } : {};
  const { ok, stdout, stderr } = sshKeygen(['sign', '-n', NAMESPACE, ...keyArgs], files, signedText(record));
  if (!ok) throw new GatesError(`ssh-keygen could not sign with user.signingkey: ${stderr}`, KEY_FIX);
  return stdout;
}

/**
 * The allowed signer whose key signed this record, if any. `signers` is the text of an allowed_signers file.
 * The key must be valid at `time`, a UTC time in ISO form, or now if there is none.
 */
export function signerOf(record: Envelope, signers: string, time?: string): string | undefined {
  if (!record.signature) return undefined;
  const files = { signers: cleanLines(signers).join('\n').concat('\n'), signature: record.signature };
  const when = time ? [`-Overify-time=${time.replace(/\D/g, '').slice(0, 14)}Z`] : [];
  const common = ['-f', 'signers', '-s', 'signature', ...when];
  return sshKeygen(['find-principals', ...common], files)
    .stdout.split(/\r?\n/)
    .find(
      (name) => name && sshKeygen(['verify', '-n', NAMESPACE, '-I', name, ...common], files, signedText(record)).ok,
    );
}

export function hasSigner(signers: string): boolean {
  return cleanLines(signers).some((line) => /^[^#\s].*\s(ssh|ecdsa|sk)-\S+\s+AAAA/.test(line));
}

function cleanLines(text: string): string[] {
  return text.split('\n').map((line) => line.trim());
}

/** Runs `ssh-keygen -Y` in a temporary folder that holds `files`. */
function sshKeygen(args: readonly string[], files: Record<string, string>, input = '') {
  return withTempFolder('signature', (cwd) => {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content, { mode: 0o600 });
    const { status, stdout, stderr } = runProgram('ssh-keygen', ['-Y', ...args], { cwd, input });
    if (status === undefined && !findProgram('ssh-keygen')) {
      throw new GatesError('Signed records need ssh-keygen, which is not on PATH', 'Install OpenSSH 8.2 or newer.');
    }
    return { ok: status === 0, stdout, stderr: stderr.trim() };
  });
}
