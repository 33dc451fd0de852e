import type { Task } from "../../api/types.gen";

export const card = { width: 220, height: 68 };
export const columnWidth = card.width + 56;
const rowHeight = card.height + 16;

/** One column a wave. A task sits as near as it can to the middle of what it needs, which keeps edges short. */
export function place(tasks: Pick<Task, "key" | "wave" | "needs">[]) {
  const positions = new Map<string, { x: number; y: number }>();
  const columns: (typeof tasks)[] = [];
  for (const task of tasks) (columns[task.wave - 1] ??= []).push(task);
  for (const [number, column] of columns.entries()) {
    const wishes = column
      .map(({ key, needs }) => ({ key, y: needs.reduce((sum, need) => sum + (positions.get(need)?.y ?? 0), 0) / (needs.length || 1) }))
      .sort((a, b) => a.y - b.y);
    let free = 0;
    const rows = wishes.map(({ y }) => (free = Math.max(y, free) + rowHeight) - rowHeight);
    // Crowding only pushes tasks down, so the column is then lifted by its mean excess.
    const excess = rows.reduce((sum, y, index) => sum + y - wishes[index]!.y, 0) / rows.length;
    const lift = Math.min(excess, rows[0]!);
    wishes.forEach(({ key }, index) => positions.set(key, { x: number * columnWidth, y: Math.round(rows[index]! - lift) }));
  }
  return positions;
}
