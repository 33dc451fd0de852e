import { QueryClient, queryOptions, useInfiniteQuery, useQuery, type Query } from "@tanstack/react-query";
import { call, codes, hasCode, type Method, type Reply, type Request } from "./client";

/** Nothing goes stale by age: events say what to read again. */
export const queries = new QueryClient({
  defaultOptions: {
    queries: {
      staleTime: Infinity,
      gcTime: 30 * 60_000,
      networkMode: "always",
      retry: (count, error) => count < 2 && hasCode(error, codes.unavailable),
    },
  },
});

/** The lists that screens need whole, with the field that each page adds to. */
const whole: { [M in Method]?: keyof Reply<M> } = {
  GetPlan: "tasks",
  ListAttempts: "attempts",
  ListPlans: "plans",
  ListPluginValues: "values",
  ListProjects: "projects",
  ListSchedules: "schedules",
  ListSkills: "skills",
  ListVerifications: "verifications",
};

const nextToken = (page: unknown) => (page as { nextPageToken?: string }).nextPageToken || undefined;

export async function read<M extends Method>(method: M, request: Request<M>): Promise<Reply<M>> {
  const first = await call(method, request);
  const field = whole[method];
  for (let pageToken = nextToken(first); field && pageToken;) {
    const page = await call(method, { ...request, pageToken });
    (first[field] as unknown[]).push(...(page[field] as unknown[]));
    pageToken = nextToken(page);
  }
  return first;
}

export const apiQuery = <M extends Method>(method: M, request: Request<M>) =>
  queryOptions<Reply<M>>({ queryKey: [method, request], queryFn: () => read(method, request) });

interface Options {
  enabled?: boolean;
  /** Go on showing the last answer while a changed request is under way. */
  steady?: boolean;
}

/** The live answer to a request. */
export function useApi<M extends Method>(method: M, request: Request<M>, { enabled = true, steady = false }: Options = {}) {
  return useQuery({ ...apiQuery(method, request), enabled, placeholderData: steady ? (previous) => previous : undefined });
}

/** A live list that grows by a page when asked. */
export function usePages<M extends Method, Item>(method: M, request: Request<M>, items: (page: Reply<M>) => Item[]) {
  return useInfiniteQuery({
    queryKey: [method, request, "pages"],
    queryFn: ({ pageParam }) => call(method, { ...request, pageToken: pageParam }),
    initialPageParam: "",
    getNextPageParam: nextToken,
    select: (data) => data.pages.flatMap(items),
  });
}

const refreshing = new Map<Query, { again: boolean }>();

/** Reads a query again, starting after this call. A flood of calls takes at most a third of the time. */
async function refreshOne(query: Query) {
  const underWay = refreshing.get(query);
  if (underWay) return void (underWay.again = true);
  const state = { again: true };
  refreshing.set(query, state);
  if (query.state.fetchStatus === "fetching") await query.promise?.catch(() => undefined);
  while (state.again) {
    state.again = false;
    const began = performance.now();
    await queries.invalidateQueries({ queryKey: query.queryKey, exact: true });
    if (state.again) await new Promise((resolve) => setTimeout(resolve, Math.min(2 * (performance.now() - began), 1000)));
  }
  refreshing.delete(query);
}

export function refresh(matches: (method: Method, request: Record<string, unknown>) => boolean) {
  const stale = queries
    .getQueryCache()
    .findAll({ predicate: ({ queryKey }) => matches(queryKey[0] as Method, queryKey[1] as Record<string, unknown>) });
  return Promise.all(stale.map(refreshOne));
}

/** These start programs or jobs on the server, so they are read only when a person asks. */
const costly: Method[] = ["Diagnose", "ListModels", "ReviewPlan", "PreviewRun", "GetImage", "GetPanelFiles"];

export const refreshAll = () => refresh((method) => !costly.includes(method));

/** Makes a change. Whether it worked or lost a race, the screen is read again. */
export async function send<M extends Method>(method: M, request: Request<M>): Promise<Reply<M>> {
  try {
    return await call(method, request);
  } finally {
    void refreshAll();
  }
}
