use std::future::Future;
use std::hint::black_box;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

struct Later(u32);

impl Future for Later {
    type Output = ();
    fn poll(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
        self.0 -= 1;
        if self.0 == 0 { Poll::Ready(()) } else { Poll::Pending }
    }
}

async fn handle() {
    Later(black_box(3)).await
}

fn main() {
    let plain: &dyn Fn() = &|| { black_box(()); };
    for _ in 0..10 {
        let mut future: Pin<Box<dyn Future<Output = ()>>> = black_box(Box::pin(handle()));
        while future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {}
        black_box(plain)();
    }
}
