//! A place on the node for the state of modules that the node cannot name.

use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::RwLock,
};

/// One value of each type. The values are leaked, since a node lasts as long as its process.
#[derive(Default)]
pub struct Caches {
    by_type: RwLock<HashMap<TypeId, &'static (dyn Any + Send + Sync)>>,
}

impl Caches {
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> &T {
        let key = TypeId::of::<T>();
        let known = self.by_type.read().unwrap().get(&key).copied();
        let value = known.unwrap_or_else(|| {
            let mut by_type = self.by_type.write().unwrap();
            *by_type
                .entry(key)
                .or_insert_with(|| Box::leak(Box::<T>::default()))
        });
        value
            .downcast_ref()
            .expect("a value is stored under its own type")
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn each_type_has_one_value() {
        let caches = Caches::default();
        *caches.get::<Mutex<u8>>().lock().unwrap() = 7;
        assert_eq!(*caches.get::<Mutex<u8>>().lock().unwrap(), 7);
        assert_eq!(*caches.get::<Mutex<u16>>().lock().unwrap(), 0);
    }
}
