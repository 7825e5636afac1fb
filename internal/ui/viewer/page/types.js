// The types of what the page is told. Packages timeline and viewer describe each field.

/**
 * @typedef {{kind: string, category: string, label: string, object?: string, made?: string, hue: number, pos?: string,
 *   function?: string, source?: string, remarks?: string[], alarm?: boolean, doubt?: boolean, open?: boolean, logged?: boolean, count: number,
 *   callee?: string, inner?: string, innerSource?: string, folded?: boolean, call?: number}} Shape
 * @typedef {{name: string, process: number, test?: string, pos?: string, first: number, count: number}} Fold
 * @typedef {{id: string, command: string, ending: string, succeeded: boolean}} Process
 * @typedef {{name: string, count: number, pos?: string, source?: string, facts: string[], event?: string}} Party
 * @typedef {{kind: string, title: string, warning?: boolean, process: string, tests?: string[], doubts?: string[], parties: Party[]}} Finding
 * @typedef {{name: string, processes: Process[], events: number, goroutines: number, shapes: Shape[], folds: Fold[],
 *   libraries?: {events: number, goroutines: number, unfolds: boolean},
 *   wall: boolean, findings: Finding[], notes: string[], views: string[], replays: boolean, live?: boolean, unclosed?: string[],
 *   leftOut?: string, start?: string}} Run
 *
 * @typedef {{not?: boolean, shapes?: number[], folds?: number[], ids?: string[], value?: string, part?: string, tag?: string, low?: number, high?: number}} Term
 * @typedef {{wall: boolean, only: Term[], unfold?: boolean, opened?: string[]}} Lens
 * @typedef {{tag: string, process: number, level: number, begin: number, end: number}} Band
 * @typedef {{extent: number, shown: number, lanes: [number, number][], bands: Band[]}} Layout
 *
 * @typedef {Lens & {from: number, to: number, bin: number, rows: [number, number][], selected?: string, search?: Term[], bare?: boolean}} Window
 * @typedef {{node: number, x: number, shape: number, count: number, hues: number[], light?: number, found?: boolean, guessed?: boolean,
 *   tags?: Record<string, number>}} Mark
 * @typedef {{first: number, count: number, name?: string, id?: string, begin: number, end: number, past?: number, future?: number,
 *   marks: Mark[], waits: [number, number][]}} Row
 * @typedef {{lane: number, x: number, shape: number, level?: number}} End
 * @typedef {{from: End, to: End, message?: boolean, light?: number}} Arrow
 * @typedef {{bin: number, rows: Row[], arrows: Arrow[], crossed: number}} Scene
 *
 * @typedef {{id: string, name: string, lane: number, x: number, shape: number}} Brief
 * @typedef {Lens & {terms?: Term[], lanes?: [number, number], beyond?: string, x?: number, backward?: boolean, limit: number}} Search
 * @typedef {{total: number, passed: number, events: Brief[]}} Found
 * @typedef {Lens & {id?: string, node?: number}} Choice
 * @typedef {Brief & {shown: boolean, object?: string, about?: string, value?: string, wants?: string[], lamport: number, time?: number,
 *   waited?: number, tags?: Record<string, number>, sender?: Brief, receiver?: Brief, causes: Brief[], effects: Brief[],
 *   causeCount: number, effectCount: number, vectorSize: number, vector: {goroutine: string, events: number}[],
 *   folded?: boolean, events?: number, senders?: Brief[], receivers?: Brief[], past: number, future: number, concurrent: number}} Detail
 *
 * @typedef {{key: string, kind: string, name: string, tag: string, level: number, process: number}} Cut
 * @typedef {{label: string, pos?: string, event?: string, values?: [string, string][]}} Entry
 * @typedef {{title: string, entries: Entry[], more?: number}} Listing
 * @typedef {{title: string, facts: [string, string][], doubts?: string[], lists: Listing[], command?: string[]}} Card
 *
 * @typedef {{event?: string, search?: string}} Link
 * @typedef {{label: string, details?: string[], round?: boolean, odd?: boolean, alarm?: boolean, hue?: number, link: Link}} GraphNode
 * @typedef {{from: number, to: number, label?: string, weight?: number, alarm?: boolean, hue?: number, link?: Link}} GraphEdge
 * @typedef {{title: string, about: string, note?: string, variants?: [string, string][], nodes: GraphNode[], edges: GraphEdge[]}} Graph
 * @typedef {{kind?: string, label: string, pos?: string, source?: string, count?: string, failed?: boolean, link: Link, children?: Branch[]}} Branch
 * @typedef {{title: string, about: string, failed: boolean, notes: string[], problems: {title: string, pos: string, lines: Branch[]}[], roots: Branch[]}} Tree
 *
 * @typedef {object} Source Answers the page's questions, from a server or from data within the page.
 * @property {(name: string) => Promise<unknown>} resource
 * @property {(lens: Lens) => Promise<Layout>} layout
 * @property {(window: Window) => Promise<Scene>} scene
 * @property {(search: Search) => Promise<Found>} find
 * @property {(choice: Choice) => Promise<Detail>} detail
 * @property {(id: string) => Promise<Card>} replay
 */

export const PAST = 1;
export const FUTURE = 2;
