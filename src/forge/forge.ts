// What the gates need from a forge. GitHub, Gitea and GitLab each implement this in one module.

export interface PullRequest {
  number: number;
  /** The login of whoever opened it. */
  author: string;
  description: string;
  head: string;
  /** A commit of the target from before the merge. */
  base: string;
  sourceBranch: string;
  targetBranch: string;
  /** For a fork, what `forkPath` takes. */
  fork?: string;
  mergedAt?: string;
}

/** A review that decides something. Mere comments are left out, so they replace no earlier review. */
export interface Review {
  by: string;
  state: 'approved' | 'changes-requested' | 'dismissed';
  /** The commit that an approval is for. */
  commit: string;
  at: string;
  /** Empty if someone else may have edited it. */
  text: string;
  /** Why this approval proves nothing, as the end of a sentence. */
  flaw?: string;
  /** The names and addresses under which its author commits, on a forge that does not link commits to accounts. */
  gitIdentities?: string[];
}

export interface Activity {
  /** Oldest first. */
  reviews: Review[];
  /** The login of each commit's author, by the commit's id. */
  authors: Map<string, string>;
  /** When the target was last changed. */
  retargetedAt?: string;
}

export interface CommitStatus {
  state: 'success' | 'failure' | 'error';
  description: string;
}

export interface Forge {
  /** The ref under which the forge keeps a pull request's head. */
  headRef(number: number): string;
  /** Added to the environment of a git fetch or push, so that it is authorised. */
  gitEnv: NodeJS.ProcessEnv;
  pullRequest(number: number): Promise<PullRequest>;
  activity(pullRequest: PullRequest): Promise<Activity>;
  /** The number of the pull request whose merge ended in this commit. */
  mergedAs(commit: string): Promise<number | undefined>;
  /** The path of a fork on the server, such as `someone/shop`. */
  forkPath(fork: string): Promise<string>;
  /** What a reviewer must write to approve a commit, on a forge whose own approvals prove nothing. */
  approvalLines?(commit: string): string[];
  /** For a forge on which each event's job has a status of its own, so that a later pass does not clear a failure. */
  statuses?: {
    openWithHead(commit: string): Promise<PullRequest[]>;
    set(commit: string, status: CommitStatus): Promise<void>;
  };
}

/** Where a forge's API is, and how to get in. */
export interface Access {
  apiUrl: string;
  /** Such as `team/shop`. */
  repository: string;
  token: string | undefined;
}

/** The name of the one status that follows the latest verdict. */
export const STATUS_NAME = 'gates/verdict';
