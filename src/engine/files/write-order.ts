/** When this process's own writes were made on replay, so that a recorded state from before one does not undo it. */
import { withFoldersAbove } from "../../base/folders-above.js";
import type { Change } from "./access.js";

export interface LastWrite {
  /** See `FileState.when`. Infinite while the write is under way. */
  position: number;
  /** Whether a command or a tool has begun since. */
  isFollowed: boolean;
}

export class WriteOrder {
  private readonly underWay = new Set<{ paths: string[] }>();
  private readonly ended = new Map<string, { position: number; commands: number }>();
  private commands = 0;

  constructor(private readonly position: () => number) {}

  /** Call the result when the write has ended. */
  begin(file: string, change: Change): (succeeded: boolean) => void {
    const write = { paths: change === "remove" || change === "move" ? [file] : withFoldersAbove(file) };
    this.underWay.add(write);
    return (succeeded) => {
      if (!this.underWay.delete(write) || !succeeded) return;
      for (const one of write.paths) this.ended.set(one, { position: this.position(), commands: this.commands });
    };
  }

  commandBegan(): void {
    this.commands++;
  }

  /** The last write to the path, or to something that needs it as a folder. */
  last(file: string): LastWrite | undefined {
    for (const { paths } of this.underWay) if (paths.includes(file)) return { position: Infinity, isFollowed: false };
    const write = this.ended.get(file);
    return write && { position: write.position, isFollowed: write.commands < this.commands };
  }
}
