/** One file that the installer writes or removes. An edit that would change nothing is dropped before it is shown. */
export interface FileEdit {
  /** From the root of the repository. */
  path: string;
  /** The whole new content; null removes the file. */
  content: string | Buffer | null;
  executable?: boolean;
  /** A few words for the summary. */
  why: string;
}
