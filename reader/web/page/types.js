// The shapes of the answers. Every time is in nanoseconds from the first event.

/**
 * @typedef {object} Subject What the page is about.
 * @property {string} title
 * @property {string} version
 * @property {{name: string, summary: string, each: boolean, histogram: boolean, groups: string[]}[]} tables
 * @property {boolean} following
 * @property {number} size Of the recording. The answers change only when this does.
 * @property {?string} ended Why the source has ended, or null while it is being read.
 * @property {boolean} [saved] The page is a report.
 * @property {number} [hidden] The entries that the report leaves out.
 * @property {boolean} [partial] The report has detail only around the findings.
 */

/**
 * @typedef {'number'|'id'|'hex'|'time'|'duration'|'flag'|'signed'|'float'|'text'|'mixed'} CellType
 * @typedef {{name: string, type: CellType, detail: boolean}} Column
 * @typedef {?(number|string|boolean)} Cell An integer that a double cannot hold is a string.
 * @typedef {Record<string, Cell>} Row
 * @typedef {{columns: Column[], rows: Row[]}} Table
 * @typedef {Record<string, string>} Options Those of a command. One with no value has ''.
 */

/**
 * @typedef {object} Lane
 * @property {'cpu'|'irq'|'thread'|'plot'} kind
 * @property {string} key The same in every window.
 * @property {string} name
 * @property {number} [cpu]
 * @property {number} [irq]
 * @property {number} [thread] Its index, by which tracks and causes name it.
 * @property {string} [id] Of a thread, as --thread takes it.
 * @property {?string} [plainName] Of a thread, without its id.
 * @property {number} [priority]
 * @property {string} [space]
 * @property {number} [exited] When the thread did.
 * @property {string} [address] Of a queue or a heap.
 * @property {boolean} [fromZero] Of a plot.
 */

/**
 * @typedef {'running'|'ready'|'waiting'|'idle'|'irq'|'gap'|'holding'|'masked'|'span'|'request'
 *	|'call'|'mark'|'level'} Activity
 */

/**
 * @typedef {object} Track Stretches of one look, and the cells that sum up the short ones.
 * @property {Activity} activity
 * @property {string} label
 * @property {number} [thread]
 * @property {number} [cpu]
 * @property {number} [lane] The index of its own lane, if it is an interrupt or a plot.
 * @property {boolean} [forLock]
 * @property {number[]} from In order.
 * @property {number[]} until
 * @property {number} longest
 * @property {Set<number>} cut The beginnings of those that are not seen whole.
 * @property {number[]} levels
 * @property {number[]} cells For data/cells.js.
 * @property {number[]} ranges Of a plot: the least and the most level in each cell.
 * @property {Grid} grid
 */

/** @typedef {Times & {origin: number, cell: number}} Grid Where the first cell begins, and its length. */

/**
 * @typedef {object} Lanes A window of the timeline.
 * @property {string} first The first event's time on the trace's clock.
 * @property {number} last
 * @property {number} from
 * @property {number} until
 * @property {number} cell The length of a cell, or 0 if every stretch is there.
 * @property {boolean} inTicks The clock's rate is unknown.
 * @property {number} leftOut Lanes.
 * @property {Lane[]} lanes
 * @property {Track[]} tracks
 */

/**
 * @typedef {object} Causes Where the time of a delay or an interval went.
 * @property {string} kind 'delay', 'wait' for a delay with the wait before it, or one of `why --of`.
 * @property {number} from
 * @property {number} until
 * @property {number} [thread]
 * @property {number} [at] Of an interval: the time by which a table names it.
 * @property {number} [cpu]
 * @property {boolean} [cut] It is not seen whole.
 * @property {?string} [name] Of the lock, the span or the like.
 * @property {{thread: number, from: number, until: number, readier?: number, cpu?: number,
 *	irq?: number}[]} chain Each wait, and what ended it.
 * @property {{cause: string, name: ?string, ns: number, percent: number, thread?: number,
 *	irq?: number}[]} parts
 * @property {number} moreParts
 * @property {string[]} sentences
 */

/**
 * @typedef {object} Answer The member that is filled in depends on the command.
 * @property {boolean} failed
 * @property {string[]} notes Warnings, or why it failed.
 * @property {Table[]} tables
 * @property {Lanes} [lanes]
 * @property {string[]} [causes] Each is for parseCauses().
 * @property {Record<string, any>} [facts]
 */

/** @typedef {{from: number, until: number}} Times */

export {};
