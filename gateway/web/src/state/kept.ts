import { useCallback, useMemo } from "react";
import { useProjectId } from "./project";
import { Store, useStore } from "./store";

const stores = new Map<string, Store<unknown>>();

/** State that outlasts leaving the screen, switching project and reloading. Setting `undefined` forgets it. */
export function useKept<T>(name: string, initial: T): [T, (value: T | undefined) => void] {
  const key = `kept/${useProjectId()}/${name}`;
  const store = useMemo(() => {
    const saved = sessionStorage.getItem(key);
    if (!stores.has(key)) stores.set(key, new Store<unknown>(saved === null ? undefined : JSON.parse(saved)));
    return stores.get(key) as Store<T | undefined>;
  }, [key]);
  const set = useCallback(
    (value: T | undefined) => {
      store.set(value);
      if (value === undefined) sessionStorage.removeItem(key);
      else sessionStorage.setItem(key, JSON.stringify(value));
    },
    [key, store],
  );
  return [useStore(store) ?? initial, set];
}
