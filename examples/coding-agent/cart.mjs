export function total(cart) {
  let sum = 0;
  for (const { price, quantity } of cart.items) sum += price * quantity;
  return sum;
}
