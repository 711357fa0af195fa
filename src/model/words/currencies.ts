// How currencies are written, beside their ISO 4217 codes.

const pairs = (text: string): Record<string, string> =>
  Object.fromEntries(
    text
      .trim()
      .split(/\s+/)
      .map((pair) => pair.split('=')),
  );

export const CURRENCY_SIGNS = pairs(`
  €=EUR £=GBP ₹=INR ₽=RUB руб=RUB ₩=KRW 원=KRW zł=PLN Kč=CZK Ft=HUF lei=RON Lei=RON грн=UAH ₴=UAH 円=JPY ₪=ILS ש"ח=ILS ₺=TRY TL=TRY
  ₸=KZT тг=KZT ฿=THB บาท=THB ₫=VND đ=VND R$=BRL Rp=IDR RM=MYR ₱=PHP лв=BGN kn=HRK Fr=CHF ر.س=SAR د.إ=AED ₦=NGN ₾=GEL S/=PEN Euro=EUR euro=EUR euros=EUR
  US$=USD C$=CAD CA$=CAD CDN$=CAD A$=AUD AU$=AUD NZ$=NZD HK$=HKD NT$=TWD S$=SGD MX$=MXN AR$=ARS`);

/** Signs that several countries share, by region. `*` is any other. */
export const SHARED_SIGNS: Record<string, Record<string, string>> = {
  $: pairs('*=USD CA=CAD AU=AUD NZ=NZD MX=MXN AR=ARS CL=CLP CO=COP UY=UYU SG=SGD HK=HKD TW=TWD'),
  '¥': pairs('*=JPY CN=CNY'),
  元: pairs('*=CNY TW=TWD'),
  kr: pairs('SE=SEK NO=NOK DK=DKK IS=ISK'),
  Rs: pairs('*=INR PK=PKR LK=LKR NP=NPR'),
  р: pairs('*=RUB BY=BYN'),
};
