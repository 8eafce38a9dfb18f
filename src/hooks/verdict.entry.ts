// The bundle that judges a branch for the agent hooks and for a runner. Nearly all of their code is the same.
export * as agentGates from '../agents/agent-gates.ts';
export { serveBranchJob } from './branch-runner.ts';
