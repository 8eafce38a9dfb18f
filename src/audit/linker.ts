import type { Node } from './node.ts';

interface Child {
  node: Node;
  /** An id until that parent has been read. */
  parents: (Node | string)[];
}

/** Gives commits their parents as these are read. It holds only the links that are still open, which are few. */
export class Linker {
  private readonly waiting = new Map<string, Child[]>();
  /** The commit just read, if it has one parent: nearly always that parent comes next. */
  private last: { node: Node; parentId: string } | undefined;

  constructor(private readonly onLinked: (node: Node) => void) {}

  /** The parents that have not been offered yet. */
  get wanted(): string[] {
    this.parkLast();
    return [...this.waiting.keys()];
  }

  add(node: Node, parentIds: readonly string[]): void {
    if (this.last?.parentId === node.id) {
      this.link(this.last.node, [node]);
      this.last = undefined;
    }
    this.parkLast();
    this.offer(node);
    const [parentId] = parentIds;
    if (parentId === undefined) this.link(node, []);
    else if (parentIds.length === 1) this.last = { node, parentId };
    else this.park(node, parentIds);
  }

  offer(parent: Node): void {
    const children = this.waiting.size > 0 && this.waiting.get(parent.id);
    if (!children) return;
    this.waiting.delete(parent.id);
    for (const { node, parents } of children) {
      parents[parents.indexOf(parent.id)] = parent;
      if (parents.every((each) => typeof each !== 'string')) this.link(node, parents);
    }
  }

  private link(node: Node, parents: Node[]): void {
    node.parents = parents;
    this.onLinked(node);
  }

  private parkLast(): void {
    if (this.last) this.park(this.last.node, [this.last.parentId]);
    this.last = undefined;
  }

  private park(node: Node, parentIds: readonly string[]): void {
    const child = { node, parents: [...parentIds] };
    for (const id of parentIds) {
      const children = this.waiting.get(id) ?? [];
      children.push(child);
      this.waiting.set(id, children);
    }
  }
}
